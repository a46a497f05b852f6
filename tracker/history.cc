#include "tracker/history.h"

#include <algorithm>

#include "tracker/memory.h"

namespace clsan {
namespace {

// One rival proves a hazard unless a user event or a footprint may still clear it. This many of
// the doubtful kind are enough.
constexpr int kMaxDoubtfulRivals = 32;

bool IsDoubtful(const Access& access) {
  return access.basis != Basis::kExact || access.command->after.ClosedGate() != nullptr;
}

// Appends some accesses in `index` that are unordered with `access`: at its bytes, or anywhere.
// Returns whether one of them is beyond doubt.
bool FindRivals(RangeIndex<Access>& index, const Access& access, bool anywhere,
                std::vector<Access>& rivals) {
  int doubtful = 0;
  bool certain = false;
  index.Overlapping(anywhere ? kEverywhere : access.region.hull(), [&](const Access& earlier) {
    if (earlier.IsDone()) return Visit::kErase;
    if (earlier.HappensBefore(access)) return Visit::kKeep;
    if (earlier.region.Overlaps(access.region) == anywhere) return Visit::kKeep;
    rivals.push_back(earlier);
    certain = !IsDoubtful(earlier) && access.command->after.ClosedGate() == nullptr;
    return certain || ++doubtful == kMaxDoubtfulRivals ? Visit::kStop : Visit::kKeep;
  });
  return certain;
}

// A user event that holds back only the later of two commands can put a future one between them.
[[gnu::noinline]] bool HasGateBetween(const Command& earlier, const Command& later) {
  return std::ranges::any_of(later.after.ticks(), [&](const Tick& tick) {
    return tick.chain->IsClosedGate() && !earlier.after.WaitsFor(*tick.chain);
  });
}

// Whether whatever would conflict with `earlier` will conflict with `later` just as surely, given
// that `later` is in its lane and covers its bytes.
bool Supersedes(const Access& later, const Access& earlier) {
  const Command& before = *earlier.command;
  const Command& now = *later.command;
  if (later.mapping || later.basis < earlier.basis || !before.HappensBefore(now)) return false;
  // A launch that will be measured may turn out to touch other bytes than the one before it.
  if (now.awaits_footprints && (now.shape != before.shape || later.argument != earlier.argument)) {
    return false;
  }
  return now.after.IsCopyOf(before.after) || !HasGateBetween(before, now);
}

}  // namespace

// The accesses of one queue's commands, or of all mappings, through one memory object. A command
// that follows the whole lane skips it at once, which is the common case.
struct History::Lane : Recycled<Lane> {
  Lane(const Memory* memory, Queue* queue) : memory(memory), queue(queue) {
    if (queue != nullptr) latest.chain = queue->trunk;
  }

  Ref<const Memory> memory;
  Ref<Queue> queue;       // Null for mappings.
  Tick latest;            // On the queue's trunk.
  Ref<Chain> only_chain;  // Null unless all of the lane's commands lie on one.

  RangeIndex<Access> reads;
  RangeIndex<Access> writes;

  bool IsDone() const { return queue ? latest.IsDone() : reads.empty() && writes.empty(); }

  bool Precedes(const Command& command) const {
    return queue && (command.position.chain == only_chain || command.position.Implies(latest) ||
                     command.after.Includes(latest));
  }

  void FindRivalsOf(const Access& access, std::vector<Access>& rivals) {
    bool bytes_decide = access.mapping && !queue;
    if (!access.mapping && queue) {
      bytes_decide = memory.get() == access.memory.get() &&
                     (queue == access.command->queue || memory->IsSharedBytewise());
    }
    for (RangeIndex<Access>* index : {&writes, &reads}) {
      if (index == &reads && !access.write) break;
      if (FindRivals(*index, access, false, rivals) || bytes_decide) continue;
      FindRivals(*index, access, true, rivals);
    }
  }

  void Add(const Access& access) {
    RangeIndex<Access>& index = access.write ? writes : reads;
    const Tick& position = access.command->position;
    if (position.chain != only_chain && queue) [[unlikely]]
      only_chain = latest.IsDone() ? position.chain : nullptr;
    latest.tick = position.tick;
    // A loop repeats one access, which can take its predecessor's place.
    if (Access* newest = index.Newest(); newest != nullptr && newest->region == access.region &&
                                         (Supersedes(access, *newest) || newest->IsDone())) {
      newest->command = access.command;
      newest->basis = access.basis;
      newest->argument = access.argument;
      if (!queue) newest->mapping = access.mapping;
    } else {
      Insert(access, index);
    }
  }

  [[gnu::noinline]] static void Insert(const Access& access, RangeIndex<Access>& index) {
    index.Recent(kEverywhere, [&](const Access& earlier) {
      return earlier.IsDone() ||
                     (access.region.Covers(earlier.region) && Supersedes(access, earlier))
                 ? Visit::kErase
                 : Visit::kKeep;
    });
    index.Sweep([](const Access& earlier) { return earlier.IsDone(); });
    index.Insert(access.region.hull(), access);
  }
};

History::History() = default;
History::~History() = default;

void History::Add(const Access& access, std::vector<Access>& rivals) {
  // With one lane, which the command continues, there is nothing to look for.
  const std::unique_ptr<Lane>* only = lanes_.Only();
  if (only != nullptr && !access.mapping && !access.unmaps) {
    Lane& lane = **only;
    const Command& command = *access.command;
    if (lane.queue == command.queue && lane.memory.get() == access.memory.get() &&
        lane.Precedes(command)) {
      return lane.Add(access);
    }
  }
  AddAmongLanes(access, rivals);
}

void History::AddAmongLanes(const Access& access, std::vector<Access>& rivals) {
  const Memory* memory = access.memory.get();
  Queue* queue = access.mapping ? nullptr : access.command->queue.get();
  Lane* own = nullptr;
  lanes_.Overlapping(memory->extent, [&](const std::unique_ptr<Lane>& lane) {
    if (lane->memory.get() == memory && lane->queue.get() == queue) own = lane.get();
    if (lane->IsDone()) return lane.get() == own ? Visit::kKeep : Visit::kErase;
    if (!lane->Precedes(*access.command)) lane->FindRivalsOf(access, rivals);
    return Visit::kKeep;
  });
  if (access.unmaps) return;
  if (own == nullptr) {
    lanes_.Sweep([](const std::unique_ptr<Lane>& lane) { return lane->IsDone(); });
    auto lane = std::make_unique<Lane>(memory, queue);
    own = lane.get();
    lanes_.Insert(memory->extent, std::move(lane));
  }
  own->Add(access);
}

const Access* History::FindUnfinished(Range bytes, absl::FunctionRef<bool(const Access&)> matches) {
  const Access* found = nullptr;
  const auto look = [&](const Access& access) {
    if (access.IsDone()) return Visit::kErase;
    if (!access.region.Overlaps(bytes) || !matches(access)) return Visit::kKeep;
    found = &access;
    return Visit::kStop;
  };
  lanes_.Overlapping(kEverywhere, [&](const std::unique_ptr<Lane>& lane) {
    if (!lane->queue || lane->IsDone()) return Visit::kKeep;
    lane->writes.Overlapping(bytes, look);
    if (found == nullptr) lane->reads.Overlapping(bytes, look);
    return found != nullptr ? Visit::kStop : Visit::kKeep;
  });
  return found;
}

void History::Clear() { lanes_.Clear(); }

size_t History::Size() {
  size_t size = 0;
  lanes_.Overlapping(kEverywhere, [&](const std::unique_ptr<Lane>& lane) {
    size += lane->reads.size() + lane->writes.size();
    return Visit::kKeep;
  });
  return size;
}

}  // namespace clsan
