#include "layer/host/watches.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "layer/host/watchpoint.h"
#include "layer/layer.h"
#include "layer/threads.h"

namespace clsan::host {
namespace {

constexpr std::chrono::nanoseconds kShortestNap = std::chrono::microseconds(50);
constexpr std::chrono::nanoseconds kLongestNap = std::chrono::milliseconds(1);

// The driver may move memory that it shares with the program whenever it likes. Program code that
// the driver calls back runs under a frame of clsan's, which ends the search.
bool IsByDriver(const Hit& hit) {
  // Kernels that a CPU driver has compiled belong to no library, and cannot be unwound.
  if (Dl_info library;
      hit.depth == 1 && dladdr(reinterpret_cast<const void*>(hit.frames[0]), &library) == 0)
    return true;
  for (const uintptr_t frame : hit.stack()) {
    if (IsOwnCode(frame)) return false;
    if (IsDriverCode(frame)) return true;
  }
  return IsDriverThread(hit.thread);
}

// Without the preloaded library, a free shows as the allocator writing in the block.
const char* AllocatorIn(const Hit& hit) {
  for (const uintptr_t frame : hit.stack().first(std::min<size_t>(hit.depth, 4))) {
    Dl_info symbol = {};
    dladdr(reinterpret_cast<const void*>(frame - 1), &symbol);
    for (const char* name : {"free", "realloc"}) {
      if (symbol.dli_saddr != nullptr && symbol.dli_saddr == dlsym(RTLD_DEFAULT, name)) return name;
    }
  }
  return nullptr;
}

template <typename Visitor>
void ForEachUnprotected(const Region& bytes, Range pages, Visitor visit) {
  if (pages.empty()) return visit(bytes);
  bytes.ForEachRun([&](Range run) {
    if (!run.Overlaps(pages)) return visit(run);
    visit(Range{run.begin, pages.begin});
    visit(Range{pages.end, run.end});
  });
}

}  // namespace

void Watches::StartReporter() {
  if (!has_reporter_) has_reporter_ = StartOwnThread([this] { ReportHits(); });
}

Ref<Watch> Watches::Add(Claim claim, Trap::Plan plan) {
  auto watch = Ref<Watch>::Make();
  watch->claim = std::move(claim);
  watch->plan = plan;
  if (plan.bytes.empty()) watch->plan.bytes = watch->claim.addresses;
  StartReporter();
  if (!std::exchange(lifts_at_exit_, true)) {
    // Before a leak checker's exit handler reads the whole heap, and the driver's shuts it down.
    std::atexit([] {
      std::lock_guard lock(Layer::Get().mutex);
      Layer::Get().IfChecking([] { Layer::Get().host.watches.LiftAll(); });
      Layer::Get().host.deliveries.StopLooking();
    });
  }
  const char* gap = has_reporter_ ? watch->trap_.Arm(watch->plan) : "no thread could be started";
  if (gap != nullptr) layer_.reporter.Unchecked("host memory", gap);
  watch->checksum_ = ChecksumOf(*watch);
  watch->active = true;
  by_address_.Insert(watch->plan.bytes.hull(), watch);
  unwatched_ = {};
  return watch;
}

std::optional<uint64_t> Watches::ChecksumOf(const Watch& watch) const {
  // Intel's driver returns from a blocking write once it has copied the source, and stores it
  // later.
  const bool may_still_change = watch.claim.reason == Claim::Reason::kBehindObject &&
                                watch.claim.command->blocking && watch.plan.reads_too;
  if (watch.plan.shared || may_still_change) return std::nullopt;
  std::optional<uint64_t> sum = 0;
  ForEachUnprotected(watch.plan.bytes, watch.trap_.pages(), [&](const Region& bytes) {
    const std::optional<uint64_t> part = Checksum(bytes);
    sum = sum && part ? std::optional(*sum * 31 + *part) : std::nullopt;
  });
  return sum;
}

void Watches::CheckContents(Watch& watch, StackId noticed_at) {
  const std::optional<uint64_t> before = std::exchange(watch.checksum_, std::nullopt);
  if (!before) return;
  const std::optional<uint64_t> now = ChecksumOf(watch);
  if (!now) {
    layer_.rules.OnHostFree(
        watch.claim, {.function = "munmap or free", .stack = noticed_at, .noticed_later = true});
  } else if (now != before) {
    Report(watch, {.address = watch.plan.bytes.hull().begin,
                   .write = true,
                   .stack = noticed_at,
                   .by_checksum = true});
  }
}

void Watches::Report(Watch& watch, const HostAccess& access) {
  if (!watch.on_access || !watch.on_access(access)) layer_.rules.OnHostAccess(watch.claim, access);
}

// Returns whether the memory is gone.
bool Watches::Report(Watch& watch, const Hit& hit) {
  StackId stack = python::StackOfStopped(hit.python_thread);
  if (stack == StackId::kNone) stack = InternStack(hit.stack());
  if (hit.frame_returned) {
    layer_.rules.OnHostFree(watch.claim, {.stack = stack, .noticed_later = true});
    return true;
  }
  const bool driver_has_access = watch.plan.shared || watch.claim.mapping ||
                                 watch.claim.reason == Claim::Reason::kBehindObject;
  if (driver_has_access && !watch.plan.own_pages && IsByDriver(hit)) return false;
  if (const char* function = watch.claim.mapping ? nullptr : AllocatorIn(hit)) {
    layer_.rules.OnHostFree(watch.claim, {.function = function, .stack = stack});
    return true;
  }
  Report(watch, {.address = hit.address, .write = hit.write, .stack = stack});
  return false;
}

void Watches::Lift(Watch& watch, StackId noticed_at, bool memory_is_gone) {
  if (!watch.active) return;
  const Ref<Watch> keep(&watch);
  if (const Hit* hit = watch.trap_.hit()) {
    // The thread that hit it goes on when the trap is disarmed, so that comes last.
    End(watch, Report(watch, *hit) || memory_is_gone);
    watch.trap_.Disarm();
  } else if (std::optional<Hit> late_hit = watch.trap_.Disarm()) {
    late_hit->python_thread = nullptr;
    End(watch, Report(watch, *late_hit) || memory_is_gone);
  } else {
    const bool returned = !memory_is_gone && watch.plan.frame.HasReturned(0);
    if (returned)
      layer_.rules.OnHostFree(watch.claim, {.stack = noticed_at, .noticed_later = true});
    if (!returned && !memory_is_gone) CheckContents(watch, noticed_at);
    End(watch, returned || memory_is_gone);
  }
}

void Watches::Drop(Watch& watch) {
  if (!watch.active) return;
  const Ref<Watch> keep(&watch);
  watch.trap_.Disarm();
  End(watch, /*memory_is_gone=*/false);
}

void Watches::End(Watch& watch, bool memory_is_gone) {
  watch.active = false;
  by_address_.Overlapping(watch.plan.bytes.hull(), [&](const Ref<Watch>& other) {
    return other.get() == &watch ? Visit::kEraseAndStop : Visit::kKeep;
  });
  watch.on_access = nullptr;
  if (watch.on_lift) std::exchange(watch.on_lift, nullptr)(memory_is_gone);
}

std::vector<Ref<Watch>> Watches::Overlapping(const Region& addresses) {
  std::vector<Ref<Watch>> found;
  bool is_near = false;
  by_address_.Overlapping(addresses.hull(), [&](const Ref<Watch>& watch) {
    is_near = true;
    if (watch->plan.bytes.Overlaps(addresses)) found.push_back(watch);
    return Visit::kKeep;
  });
  if (!is_near) unwatched_ = {addresses.hull(), unwatched_[0]};
  return found;
}

void Watches::CopyAround(Watch& watch, uint64_t distance) {
  if (!CanCopyUnseen() || watch.trap_.hit() != nullptr || watch.plan.frame.HasReturned(0)) return;
  // Contents that have changed are left for Lift() to report, at a call that can be named.
  if (ChecksumOf(watch) != watch.checksum_) return;
  watch.trap_.ExpectContents(distance);
  ForEachUnprotected(watch.claim.addresses, watch.trap_.pages(),
                     [&](const Region& bytes) { CopyRows(bytes, distance); });
  watch.checksum_ = ChecksumOf(watch);
}

void Watches::LiftAll() {
  for (const Ref<Watch>& watch : Overlapping(kEverywhere)) {
    watch->trap_.hit() != nullptr ? Lift(*watch, StackId::kNone) : Drop(*watch);
  }
}

void Watches::DisarmAll() {
  by_address_.Overlapping(kEverywhere, [](const Ref<Watch>& watch) {
    watch->trap_.Disarm();
    watch->active = false;
    return Visit::kErase;
  });
}

void Watches::AfterForkInChild() {
  has_reporter_ = false;
  for (const Ref<Watch>& watch : Overlapping(kEverywhere)) Drop(*watch);
}

void Watches::ReportHits() {
  PrepareWatchpoints();
  std::chrono::nanoseconds nap = kShortestNap;
  for (bool expects_data = false;;) {
    const bool woken = Trap::WaitForHit(expects_data ? std::optional(nap) : std::nullopt);
    nap = woken ? kShortestNap : std::min(nap + nap / 4, kLongestNap);
    std::lock_guard lock(layer_.mutex);
    // First, so that a thread that has hit a watch gets the data that it would have got.
    expects_data = layer_.host.deliveries.LookForArrivals();
    layer_.IfChecking([this] {
      for (const Ref<Watch>& watch : Overlapping(kEverywhere)) {
        if (watch->trap_.hit() != nullptr) Lift(*watch, StackId::kNone);
      }
    });
  }
}

}  // namespace clsan::host
