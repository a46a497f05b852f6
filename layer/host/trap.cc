#include "layer/host/trap.h"

#include <link.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "layer/host/signals.h"
#include "layer/host/trap_table.h"
#include "layer/threads.h"

namespace clsan::host {
namespace {

constexpr size_t kMaxWatchedThreads = 8;

std::array<Watchpoint, kWatchpoints>& Watchpoints() {
  static auto& watchpoints = *new std::array<Watchpoint, kWatchpoints>;
  return watchpoints;
}

int FindCLibrary(dl_phdr_info* module, size_t, void* /*unused*/) {
  if (!absl::StrContains(module->dlpi_name, "/libc.so")) return 0;
  for (const auto& segment : absl::MakeSpan(module->dlpi_phdr, module->dlpi_phnum)) {
    if ((segment.p_flags & PF_X) == 0) continue;
    trap_table.c_library = Region::Run(module->dlpi_addr + segment.p_vaddr, segment.p_memsz).hull();
  }
  return 1;
}

void Start() {
  [[maybe_unused]] static const bool started = [] {
    sem_init(&trap_table.hits, 0, 0);
    dl_iterate_phdr(FindCLibrary, nullptr);
    CanCopyUnseen();  // Settled here, since the handlers ask too.
    return true;
  }();
}

// Slots are taken in turn, so that a released one can long answer for late faults on its pages.
int FreeSlot() {
  static size_t next = 0;
  for (size_t tries = 0; tries < trap_table.slots.size(); ++tries) {
    next = (next + 1) % trap_table.slots.size();
    if (trap_table.slots[next].state == TrapSlot::kFree) return static_cast<int>(next);
  }
  return -1;
}

int ProtectionFor(const TrapSlot& slot) {
  return slot.plan.reads_too ? PROT_NONE : slot.protection & ~PROT_WRITE;
}

// Chooses the pages to protect: those of the first row, if there are several.
void ChoosePages(TrapSlot& slot) {
  const Trap::Plan& plan = slot.plan;
  const Range pages = PagesWithin(plan.bytes.RunFrom(0));
  slot.pages = {};
  slot.protection = PROT_READ | PROT_WRITE;
  if (pages.empty() || !plan.use_pages || plan.shared) return;
  if (!plan.own_pages) {
    const std::optional<Area> area = AreaOf(pages);
    if (!area || !area->ordinary || !area->pages.Covers(pages) ||
        area->protection != slot.protection)
      return;
    // If the frame returns, the stack itself runs into the pages.
    if (!plan.frame.empty() && !EnsureSignalStack()) return;
  }
  slot.pages = pages;
}

// The first byte and the last, where loops begin and end, then others in turn.
std::vector<Range> ChooseWords(const TrapSlot& slot) {
  const Trap::Plan& plan = slot.plan;
  const Range hull = plan.bytes.hull();
  const uint64_t stride = plan.rotation * uint64_t{40};
  std::vector<Range> words;
  for (const uint64_t offset :
       {uint64_t{0}, hull.size() - 1, hull.size() / 2 + stride, 8 + stride}) {
    const Range run = plan.bytes.RunFrom(hull.begin + offset % hull.size());
    const Range whole_run = plan.bytes.contiguous() ? hull : run;
    const Range word = WatchableWord(whole_run, run.begin);
    if (std::ssize(words) < plan.watchpoints && !slot.pages.Overlaps(word) &&
        std::find(words.begin(), words.end(), word) == words.end()) {
      words.push_back(word);
    }
  }
  return words;
}

// A free watchpoint, or one of a trap that has more than `slot` will then have; else -1. A trap's
// first word may also push out the trap that was armed longest ago.
int TakeWatchpoint(int slot, int held) {
  const auto& words = trap_table.words;
  const auto count = [&](int owner) {
    return std::count_if(words.begin(), words.end(),
                         [&](const WatchedWord& word) { return word.slot == owner; });
  };
  const auto age = [&](int owner) {
    return (slot - owner + std::ssize(trap_table.slots)) % std::ssize(trap_table.slots);
  };
  const auto rank = [&](const WatchedWord& word) {
    const int owner = word.slot;
    if (owner < 0) return std::tuple<ptrdiff_t, ptrdiff_t, bool>(kWatchpoints + 1, 0, false);
    return std::tuple(count(owner), age(owner),
                      word.word.begin != trap_table.slots[owner].plan.bytes.hull().begin);
  };
  const auto* best = std::max_element(
      words.begin(), words.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  const bool fair = best->slot < 0 || held == 0 || count(best->slot) > held + 1;
  return fair ? static_cast<int>(best - words.begin()) : -1;
}

std::vector<pid_t> ThreadsToWatch(bool shared) {
  std::vector<pid_t> threads = shared ? std::vector<pid_t>() : ProgramThreads();
  std::erase(threads, gettid());
  threads.insert(threads.begin(), gettid());
  threads.resize(std::min(threads.size(), kMaxWatchedThreads));
  return threads;
}

// Returns the number of bytes that are now watched.
uint64_t PlaceWatchpoints(int index, absl::Span<const Range> words) {
  const Trap::Plan& plan = trap_table.slots[index].plan;
  const std::vector<pid_t> threads = ThreadsToWatch(plan.shared);
  uint64_t watched_bytes = 0;
  int held = 0;
  for (const Range word : words) {
    const int number = TakeWatchpoint(index, held++);
    if (number < 0) break;
    WatchedWord& watched = trap_table.words[number];
    Watchpoint& watchpoint = Watchpoints()[number];
    watched.slot = -1;
    watchpoint.Close();
    watched.word = word;
    watched.value = watched.delivered_value = ValueOf(word);
    if (!watchpoint.Open(word, plan.reads_too, threads, !plan.shared, number)) break;
    watched.slot = index;
    watched_bytes += word.size();
  }
  return watched_bytes;
}

}  // namespace

const char* Trap::Arm(const Plan& plan) {
  Start();
  if (!TakesSignals() || !InterceptSignals(HandleTrap))
    return "SIGSEGV or SIGTRAP cannot be handled";
  slot_ = FreeSlot();
  if (slot_ < 0) return "too many regions are watched at once";
  TrapSlot& slot = trap_table.slots[slot_];
  slot.plan = plan;
  slot.thread = pthread_self();
  slot.thread_state = &ThreadState::Get();
  slot.retries = 0;
  ChoosePages(slot);
  slot.state = TrapSlot::kArmed;
  ++trap_table.armed;
  if (!slot.pages.empty() && mprotect(reinterpret_cast<void*>(slot.pages.begin), slot.pages.size(),
                                      ProtectionFor(slot)) != 0) {
    slot.pages = {};
  }
  pages_ = slot.pages;

  uint64_t covered = pages_.size();
  if (const std::vector<Range> words = ChooseWords(slot); !words.empty()) {
    if (const char* why = WhyNoWatchpoints()) return why;
    covered += PlaceWatchpoints(slot_, words);
  }
  const bool whole = plan.own_pages || covered == plan.bytes.row_size() * plan.bytes.row_count();
  return whole ? nullptr : "outside whole pages, only a few words of a region can be watched";
}

const Hit* Trap::hit() const {
  return slot_ >= 0 && trap_table.slots[slot_].state == TrapSlot::kHit
             ? &trap_table.slots[slot_].hit
             : nullptr;
}

std::optional<Hit> Trap::Disarm() {
  if (slot_ < 0) return std::nullopt;
  const int index = std::exchange(slot_, -1);
  TrapSlot& slot = trap_table.slots[index];
  for (int number = 0; number < kWatchpoints; ++number) {
    if (trap_table.words[number].slot != index) continue;
    Watchpoints()[number].Close();
    trap_table.words[number].slot = -1;
  }

  std::optional<Hit> hit;
  TrapSlot::State state = TrapSlot::kArmed;
  if (slot.state.compare_exchange_strong(state, TrapSlot::kBeingHit)) {
    // The program may have unmapped its pages, and something else may be there now.
    const bool needs_look = !slot.pages.empty() && !slot.plan.own_pages;
    const std::optional<Area> area = needs_look ? AreaOf(slot.pages) : std::nullopt;
    if (area) slot.pages.end = std::min(slot.pages.end, area->pages.end);
    if (!needs_look || (area && area->protection == ProtectionFor(slot))) ReleasePages(slot);
  } else {
    while (slot.state != TrapSlot::kHit) sched_yield();
    hit = slot.hit;
  }
  slot.state = TrapSlot::kFree;
  --trap_table.armed;
  return hit;
}

void Trap::ExpectContents(uint64_t distance) {
  for (WatchedWord& watched : trap_table.words) {
    if (slot_ < 0 || watched.slot != slot_) continue;
    watched.delivered_value = ValueOf(Region(watched.word).Shifted(distance).hull());
  }
}

bool Trap::WaitForHit(std::optional<std::chrono::nanoseconds> limit) {
  Start();
  if (!limit) return sem_wait(&trap_table.hits) == 0;
  const int64_t end = (std::chrono::steady_clock::now().time_since_epoch() + *limit).count();
  const timespec deadline = {end / std::nano::den, end % std::nano::den};
  return sem_clockwait(&trap_table.hits, CLOCK_MONOTONIC, &deadline) == 0;
}

void Trap::Wake() {
  Start();
  sem_post(&trap_table.hits);
}

}  // namespace clsan::host
