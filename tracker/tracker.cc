#include "tracker/tracker.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace clsan {
namespace {

constexpr size_t kMaxAliases = 4;

[[gnu::cold]] void NoteLastUsers(Memory& memory) {
  memory.Root().history.FindUnfinished(kEverywhere, [&](const Access& access) {
    if (!memory.root || access.memory.get() == &memory) access.command->AddTo(memory.last_users);
    return false;
  });
  memory.last_users.Normalize();
}

}  // namespace

Tracker::Tracker(Observer& observer)
    : observer_(observer),
      objects_(observer, [this](Object& object) { OnDeath(object); }),
      judge_(observer) {
  host_->type = MemoryType::kHost;
  host_->extent = kEverywhere;
}

Tracker::~Tracker() { host_->history.Clear(); }

void Tracker::SetBacking(Memory& memory, Range addresses) {
  memory.backing = addresses;
  backed_.Overlapping(addresses, [&](Memory* other) {
    std::erase_if(other->aliases, [](const Ref<Memory>& alias) { return !alias->alive(); });
    if (other->aliases.size() < kMaxAliases) other->aliases.emplace_back(&memory);
    memory.aliases.emplace_back(other);
    return memory.aliases.size() < kMaxAliases ? Visit::kKeep : Visit::kStop;
  });
  backed_.Insert(addresses, &memory);
}

Memory* Tracker::FindBacked(Range addresses) {
  Memory* found = nullptr;
  backed_.Overlapping(addresses, [&](Memory* memory) {
    if (!memory->backing.Covers(addresses)) return Visit::kKeep;
    found = memory;
    return Visit::kStop;
  });
  return found;
}

Memory* Tracker::AnyBacked(Range addresses) {
  Memory* found = nullptr;
  backed_.Overlapping(addresses, [&](Memory* memory) {
    found = memory;
    return Visit::kStop;
  });
  return found;
}

Ref<Command> Tracker::Submit(Description& description) {
  Queue& queue = *description.queue;
  auto command = Ref<Command>::Make();
  command->number = ++commands_;
  command->call = description.by.call;
  command->thread = description.by.thread;
  command->blocking = description.blocking;
  command->kernel = description.kernel;
  command->awaits_footprints = description.awaits_footprints;
  command->shape = description.shape;
  recent_[commands_ % recent_.size()] = command.get();

  if (!description.waits.empty()) {
    description.previous_clocks.emplace(queue.foreign, queue.barrier);
  }
  queue.Append(*command, description.ordering, description.waits);

  bool shares_a_root = false;
  bool has_unwritten = false;
  for (Access& access : description.accesses) {
    Memory& root = access.memory->Root();
    shares_a_root |= std::exchange(root.latest_command, commands_) == commands_;
    has_unwritten |= !root.unwritten.empty();
    access.command = command.get();
    Record(access);
  }
  if (description.is_batch) {
    for (const Access& access : description.accesses) TrackContents({&access, 1});
  } else {
    if (shares_a_root) CheckOwnAccesses(description);
    if (has_unwritten) TrackContents(description.accesses);
  }
  if (description.opens) Open(*description.opens, *command);
  if (description.closes) Close(*description.closes, *command);

  if (description.ordering != Ordering::kWork) {
    const bool is_marker = description.ordering == Ordering::kMarker;
    NoteSyncAttempt(is_marker ? SyncAttempt::Kind::kMarker : SyncAttempt::Kind::kBarrier,
                    command->call, &queue);
  }
  return command;
}

void Tracker::Cancel(Description& description, Command& command) {
  command.failed = true;
  command.awaits_footprints = false;
  for (const Command* wait : description.waits) --wait->position.chain->waiters;
  Queue& queue = *description.queue;
  if (description.previous_clocks && queue.trunk->tip == command.position.tick) {
    std::tie(queue.foreign, queue.barrier) = std::move(*description.previous_clocks);
  }
  if (description.closes && description.closes->memory->alive()) {
    description.closes->unmap = {};
    List(*description.closes);
  }
}

void Tracker::Record(const Access& access) {
  Memory& root = access.memory->Root();
  root.history.Add(access, rivals_);
  if (!rivals_.empty()) JudgeRivals(access);
  if (!root.backing.empty()) CheckBacking(access);
  if (root.lent) [[unlikely]]
    observer_.OnUnacquiredUse(access);
}

void Tracker::JudgeRivals(const Access& access) {
  for (const Access& rival : rivals_) {
    if (rival.command != access.command) judge_.Consider(rival, access);
  }
  rivals_.clear();
}

void Tracker::Compare(const Access& earlier, const Access& later) {
  if (&earlier.memory->Root() == &later.memory->Root() &&
      earlier.memory->extent.Overlaps(later.memory->extent) && !earlier.HappensBefore(later)) {
    judge_.Consider(earlier, later);
  }
}

// One command may use one buffer twice, but not two objects that overlap, nor one image twice.
void Tracker::CheckOwnAccesses(const Description& description) {
  const auto& accesses = description.accesses;
  for (const Access* later = accesses.begin(); later != accesses.end(); ++later) {
    const Memory& b = *later->memory;
    for (const Access* earlier = accesses.begin(); earlier != later; ++earlier) {
      const Memory& a = *earlier->memory;
      if (&a.Root() != &b.Root() || !(earlier->write || later->write)) continue;
      const bool clash = &a == &b ? a.type == MemoryType::kImage && description.kernel != nullptr &&
                                        earlier->write != later->write
                                  : a.extent.Overlaps(b.extent) && !a.IsSvm() && !b.IsSvm();
      if (clash) judge_.Consider(*earlier, *later);
    }
  }
}

void Tracker::TrackContents(absl::Span<const Access> accesses) {
  const auto has_unwritten = [](const Access& access) {
    return !access.memory->Root().unwritten.empty();
  };
  if (std::none_of(accesses.begin(), accesses.end(), has_unwritten)) return;
  const bool reaches_host = std::any_of(accesses.begin(), accesses.end(), [](const Access& access) {
    return access.mapping || access.memory->type == MemoryType::kHost;
  });

  bool copies_nothing = false;
  for (const Access& access : accesses) {
    // Behind a user event, the command may follow writes that are still to be enqueued.
    if (access.write || access.basis != Basis::kExact || access.command->after.ClosedGate())
      continue;
    std::vector<Range> runs = access.memory->Root().unwritten.Within(access.region.hull());
    std::erase_if(runs, [&](Range run) { return !access.region.Overlaps(run); });
    if (runs.empty()) continue;
    copies_nothing = runs[0] == access.region.hull();
    if (reaches_host) observer_.OnUnwrittenRead(access, runs[0], copies_nothing);
  }
  for (const Access& access : accesses) {
    if (access.write && !copies_nothing && has_unwritten(access))
      access.memory->Root().unwritten.Write(access);
  }
}

void Tracker::CheckBacking(const Access& access) {
  Memory& root = access.memory->Root();
  root.last_use = access.command;
  if (access.write) root.last_write = access.command;
  for (const Ref<Memory>& alias : root.aliases) {
    if (alias->alive() && alias->last_use) observer_.OnBackingShared(access, *alias);
  }
}

void Tracker::SetFootprints(Command& launch, std::vector<Footprint> footprints) {
  launch.footprints = std::move(footprints);
  launch.awaits_footprints = false;
  judge_.FootprintsArrived();
}

std::vector<const Command*> Tracker::RecentCommands() const {
  std::vector<const Command*> commands;
  for (size_t age = 1; age <= recent_.size(); ++age) {
    const Ref<const Command>& command = recent_[(commands_ + age) % recent_.size()];
    if (command) commands.push_back(command.get());
  }
  return commands;
}

Event& Tracker::AddUserEvent(const void* handle, const CallSite& call, Object* context) {
  Event& event = objects_.Add<Event>(Event::kKind, handle, call, context);
  auto gate = Ref<Command>::Make();
  gate->call = call;
  gate->position = {Ref<Chain>::Make(), 1};
  gate->position.chain->event_number = event.number;
  gate->position.chain->event_created = call.stack;
  event.command = gate.get();
  return event;
}

void Tracker::SetUserEvent(const Event& event, bool failed) {
  const Tick& gate = event.command->position;
  if (!gate.chain->IsClosedGate()) return;
  gate.MarkDone();
  judge_.GateOpened(*gate.chain, failed);
}

Ref<const Command> Tracker::UnknownEvent() {
  auto command = Ref<Command>::Make();
  command->position = {Ref<Chain>::Make(), 1};
  objects_.ForEachAlive(Queue::kKind, [&](const Object& object) {
    const Ref<Chain>& trunk = static_cast<const Queue&>(object).trunk;
    command->after.Add(Tick{trunk, trunk->tip});
  });
  command->after.Normalize();
  return command.get();
}

void Tracker::BeginWait(const ThreadCall& wait, const Clock& target) {
  for (const Tick& tick : target.ticks()) {
    const Queue* queue = tick.chain->Trunk().queue;
    if (queue == nullptr || !queue->unflushed_producer) continue;
    const Command& producer = *queue->unflushed_producer;
    // Another thread may be about to flush what it enqueued.
    if (producer.thread != wait.thread || producer.IsDone() || queue->consumer->failed) continue;
    if (tick.Implies(producer.position)) {
      observer_.OnUnflushedWait(wait.call, producer, *queue->consumer);
    }
  }
}

// Drops what the object refers to, which also breaks the cycles among the tracker's references.
void Tracker::OnDeath(Object& object) {
  switch (object.kind) {
    case ObjectKind::kQueue:
      static_cast<Queue&>(object).Flush();
      break;
    case ObjectKind::kKernel:
      static_cast<Kernel&>(object).arguments.clear();
      static_cast<Kernel&>(object).indirect_svm.clear();
      break;
    case ObjectKind::kMemory:
    case ObjectKind::kSvm: {
      auto& memory = static_cast<Memory&>(object);
      while (!memory.open_mappings.empty()) {
        const Ref<Mapping> mapping = memory.open_mappings.begin()->second;
        observer_.OnMappingLeft(*mapping);
        Unlist(*mapping);
        mapping->unmap = mapping->map;  // Reported once; its relatives stay usable.
      }
      backed_.Overlapping(memory.backing, [&](const Memory* other) {
        return other == &memory ? Visit::kEraseAndStop : Visit::kKeep;
      });
      if (memory.has_destructor) NoteLastUsers(memory);
      memory.last_closed = {};
      memory.history.Clear();
      memory.unwritten.Reset({});
      memory.aliases.clear();
      break;
    }
    default:
      break;
  }
}

uint64_t Tracker::JudgeRemaining() {
  judge_.StopAwaitingFootprints();
  return judge_.dropped();
}

void Tracker::ReportLeft() {
  mapped_.Overlapping(kEverywhere, [&](const Mapping* mapping) {
    if (!objects_.IsDisowned(*mapping->memory)) observer_.OnMappingLeft(*mapping);
    return Visit::kKeep;
  });
  objects_.ReportLeft();
}

}  // namespace clsan
