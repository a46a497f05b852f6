#include "layer/host/passage.h"

#include <algorithm>
#include <utility>

#include "layer/host/watchpoint.h"

namespace clsan::host {
namespace {

constexpr size_t kMaxWatchedTransfers = 32;

// Whether the object's own memory has addresses that stay the same from map to map.
bool KeepsItsAddress(const Memory& memory) {
  return !memory.Root().backing.empty() || (memory.Root().flags & CL_MEM_ALLOC_HOST_PTR) != 0;
}

bool IsOnHost(const Memory& memory) {
  return !memory.Root().backing.empty() || memory.Root().watched;
}

bool IsOnHost(const Argument& argument) {
  return argument.memory() != nullptr && IsOnHost(*argument.memory());
}

bool UsesObjectsOnHost(const Description& description) {
  if (description.kernel != nullptr) {
    for (const Argument& argument : description.kernel->arguments) {
      if (IsOnHost(argument)) return true;
    }
    return !description.kernel->indirect_svm.empty();
  }
  for (const Access& access : description.accesses) {
    if (IsOnHost(*access.memory)) return true;
  }
  const Ref<Mapping>& mapping = description.opens ? description.opens : description.closes;
  return mapping && KeepsItsAddress(*mapping->memory);
}

}  // namespace

bool Passage::IsNeeded(const Description& description) {
  return description.opens || description.closes || UsesObjectsOnHost(description);
}

void Passage::AddPointer(int index, const Region& addresses, bool write, const Memory* backed) {
  Pointer& pointer = pointers_.emplace_back();
  pointer.index = index;
  pointer.addresses = addresses;
  pointer.write = write;
  pointer.backed = backed != nullptr;
  if (backed == nullptr) return;
  // The object's own watch covers it, unless it is fine-grained and has none.
  own_transfer_ |= !backed->IsSvm();
  pointer.usable = backed->type == MemoryType::kFineSvm;
  pointer.in_use = true;
}

// Lifts the watches that the driver would set off, and holds the command back until what clsan
// still has to deliver there has been delivered.
void Passage::ClearAddresses(const Region& addresses, bool write, bool is_pointer) {
  if (host_.watches.MayOverlap(addresses.hull())) LiftWatches(addresses, write, is_pointer);
  if (!host_.deliveries.empty())
    host_.deliveries.HandOver(addresses, description_, call_.site().stack, gates_);
}

void Passage::LiftWatches(const Region& addresses, bool write, bool is_pointer) {
  const StackId call = call_.site().stack;
  for (const Ref<Watch>& watch : host_.watches.Overlapping(addresses)) {
    if (!write && !watch->plan.reads_too) continue;
    const Claim::Reason reason = watch->claim.reason;
    if (is_pointer && (reason == Claim::Reason::kUnmapped || reason == Claim::Reason::kMapped)) {
      call_.layer().rules.OnHostAccess(
          watch->claim, {*watch->plan.bytes.FirstSharedByte(addresses), write, call});
    }
    host_.watches.Lift(*watch, call);
    // Data on its way to the program is no more the program's because it goes on elsewhere.
    if (reason == Claim::Reason::kIncoming && !write && !watch->claim.command->IsDone()) {
      Trap::Plan plan = watch->plan;
      plan.shared = true;
      host_.transfers.push_back(host_.watches.Add(watch->claim, plan));
    }
  }
}

void Passage::ClearRoot(const Memory& memory, bool write) {
  if (!KeepsItsAddress(memory)) return;
  host_.backings.Yield(memory.Root(), call_.site().stack);
  if (const Range backing = memory.Root().backing; !backing.empty())
    ClearAddresses(backing, write, false);
}

void Passage::ClearObjects() {
  if (const Kernel* kernel = description_.kernel) {
    // Another thread may set arguments while the lock is released.
    for (size_t index = 0; index < kernel->arguments.size(); ++index) {
      if (const Ref<Memory> memory = kernel->arguments[index].memory())
        ClearRoot(*memory, /*write=*/false);
    }
  }
  for (const Access& access : description_.accesses) {
    ClearRoot(*access.memory, access.write);
    if (access.memory->Root().watched) host_.views.WriteBack(*access.memory);
  }
  if (const Mapping* mapping = description_.opens.get())
    ClearRoot(*mapping->memory, /*write=*/true);
  if (!uses_any_memory_) return;
  if (!host_.deliveries.empty())
    host_.deliveries.HandOver(kEverywhere, description_, call_.site().stack, gates_);
  for (const Ref<Watch>& watch : host_.transfers) host_.watches.Lift(*watch, call_.site().stack);
}

void Passage::ClearPointer(Pointer& pointer) {
  pointer.usable = host_.CheckBounds(call_.site(), pointer.addresses.hull(),
                                     /*until_freed=*/!description_.blocking);
  const size_t gates = gates_.size();
  ClearAddresses(pointer.addresses, pointer.write, /*is_pointer=*/true);
  pointer.in_use = gates_.size() > gates;
}

// What else is unfinished at the addresses decides how they can be watched, so this comes before
// the tracker has the command's own access.
void Passage::Choose(Pointer& pointer) {
  const size_t watched =
      host_.transfers.size() + host_.deliveries.size() + host_.gated_sources.size();
  if (!pointer.usable || watched >= kMaxWatchedTransfers) return;
  const Range hull = pointer.addresses.hull();
  const uint32_t use = host_.sampler.Watch(Sampler::kTransfer, call_.site().stack, hull.size());
  if (use == 0) return;
  bool settled = true;  // Nothing unfinished writes it.
  if (!pointer.backed) {
    call_.tracker().host().history.FindUnfinished(hull, [&](const Access& access) {
      settled &= !access.write;
      pointer.in_use |= !access.command->staged && (access.write || pointer.write);
      return !settled && pointer.in_use;
    });
  }
  if (!pointer.write && !settled) return;
  pointer.use = use;
  watches_ = true;
}

void Passage::Clear() {
  uses_objects_on_host_ = UsesObjectsOnHost(description_);
  if (uses_objects_on_host_ || uses_any_memory_) ClearObjects();
  for (Pointer& pointer : pointers_) {
    if (!pointer.backed) ClearPointer(pointer);
  }
  if (const Mapping* mapping = description_.closes.get()) ClearUnmap(*mapping);
  if (!gates_.empty()) WaitForGates();
  Sample();
}

void Passage::Sample() {
  // Through a function that clsan does not know, the program could wait without being seen to.
  if (!call_.layer().rules.TrustsOrdering()) return;
  if (const Mapping* mapping = description_.opens.get();
      mapping != nullptr && host_.views.HasRoom() &&
      mapping->memory->Root().type != MemoryType::kFineSvm) {
    map_use_ =
        host_.sampler.Watch(Sampler::kMap, call_.site().stack, mapping->region.hull().size());
    watches_ = map_use_ != 0;
  }
  if (description_.blocking) return;
  for (Pointer& pointer : pointers_) Choose(pointer);
}

void Passage::ClearUnmap(const Mapping& mapping) {
  const Ref<Delivery> copy = host_.views.BeginClose(mapping, call_.site().stack);
  if (uses_objects_on_host_) ClearRoot(*mapping.memory, /*write=*/false);
  ClearAddresses(mapping.host.Shifted(mapping.pointer - mapping.host.hull().begin), /*write=*/true,
                 false);
  if (mapping.pointer != mapping.host.hull().begin) call_.Replace(2, mapping.host.hull().begin);
  if (copy) CopyBeforeUnmap(copy);
}

void Passage::CopyBeforeUnmap(const Ref<Delivery>& copy) {
  // The copy goes where the unmap would have gone: after a marker with the unmap's wait list.
  WaitForGates();
  host_.deliveries.Expect(copy);
  if (cl_event gate = host_.deliveries.GateAfterMarker(copy, queue(), call_.wait_list()))
    gates_.push_back(gate);
}

void Passage::WaitForGates() {
  const int index = call_.function().wait_list;
  if (gates_.empty() ||
      (call_.argument<Word>(index) == 0) != (call_.argument<cl_uint>(index - 1) == 0))
    return;
  std::vector<cl_event> events(call_.wait_list().begin(), call_.wait_list().end());
  for (cl_event gate : gates_) {
    if (std::ranges::find(events, gate) == events.end()) events.push_back(gate);
  }
  wait_list_ = std::move(events);
  call_.Replace(index - 1, wait_list_.size());
  call_.Replace(index, wait_list_.data());
}

Claim Passage::ClaimOf(const Pointer& pointer, const Command& command) const {
  Claim claim = {pointer.write ? Claim::Reason::kIncoming : Claim::Reason::kOutgoing,
                 pointer.addresses, &command};
  for (const Access& access : description_.accesses) {
    if (access.write != pointer.write && access.memory->type != MemoryType::kHost)
      claim.memory = access.memory;
  }
  return claim;
}

void Passage::NoteUses(const Command& command) {
  for (const Access& access : description_.accesses) {
    if (!IsOnHost(*access.memory) || !access.memory->alive()) continue;
    if (KeepsItsAddress(*access.memory)) host_.backings.Used(access, own_transfer_);
    if (access.write) host_.views.RefreshAfter(access);
  }
  if (const Mapping* mapping = description_.opens.get()) {
    host_.backings.Used({.command = &command, .memory = mapping->memory, .mapping = mapping},
                        false);
  }
  if (const Mapping* mapping = description_.closes.get();
      mapping != nullptr && mapping->memory->Root().references > 0) {
    host_.backings.Unmapped(*mapping);
  }
}

void Passage::Begin(Command& command) {
  if (uses_objects_on_host_) NoteUses(command);
  if (watches_) BeginWatches(command);
}

void Passage::BeginWatches(Command& command) {
  if (map_use_ != 0 && !command.blocking) AskForEvent();
  for (Pointer& pointer : pointers_) {
    if (pointer.use == 0) continue;
    if (!pointer.write && command.after.ClosedGate() != nullptr) {
      host_.gated_sources.push_back(ClaimOf(pointer, command));
      pointer.use = 0;
    } else if (!pointer.in_use && pointers_.size() == 1) {
      Stage(pointer, command);
    }
  }
}

void Passage::Stage(Pointer& pointer, Command& command) {
  const Range hull = pointer.addresses.hull();
  const bool affordable = pointer.addresses.row_count() <= kMostRowsCopied &&
                          hull.size() + host_.deliveries.staged_bytes() <= kLargestCopy;
  if (!affordable || !host_.watches.Overlapping(pointer.addresses).empty()) return;
  const auto delivery = Ref<Delivery>::Make();
  delivery->staging = Pages(PagesAround(hull).size());
  if (delivery->staging.empty()) return;
  delivery->distance = delivery->staging.range().begin - PagesAround(hull).begin;
  if (pointer.write) {
    delivery->to = pointer.addresses;
  } else if (!CopyRows(pointer.addresses.Shifted(delivery->distance), -delivery->distance)) {
    return;
  }
  delivery->command = &command;
  delivery->watch =
      host_.watches.Add(ClaimOf(pointer, command), {.reads_too = pointer.write,
                                                    .watchpoints = kWatchpoints,
                                                    .rotation = std::exchange(pointer.use, 0) - 1,
                                                    .frame = StackFrame(hull.begin)});
  command.staged = true;
  call_.Replace(pointer.index, call_.argument<Word>(pointer.index) + delivery->distance);
  AskForEvent();
  host_.deliveries.Expect(delivery);
  deliveries_.push_back(delivery);
}

void Passage::AskForEvent() {
  const int index = call_.function().event_out;
  if (call_.argument<Word>(index) == 0) call_.Replace(index, &own_event_);
}

cl_event Passage::TakeEvent() {
  cl_event event = *call_.argument<cl_event*>(call_.function().event_out);
  call_.Unlocked([&] {
    if (event != own_event_) call_.driver().clRetainEvent(event);
    // A command that later waits for the delivery cannot flush this queue.
    call_.driver().clFlush(queue());
  });
  return event;
}

void Passage::End(Command& command, bool accepted) {
  if (!gates_.empty()) {
    call_.Unlocked([&] {
      for (cl_event gate : gates_) call_.driver().clReleaseEvent(gate);
    });
  }
  if (watches_) EndWatches(command, accepted);
  if (!description_.closes) return;
  if (accepted) {
    host_.views.Close(*description_.closes);
  } else {
    host_.backings.Yield(description_.closes->memory->Root(), command.call.stack);
  }
}

void Passage::EndWatches(Command& command, bool accepted) {
  for (const Ref<Delivery>& delivery : deliveries_)
    host_.deliveries.Follow(delivery, accepted ? TakeEvent() : nullptr);
  if (!accepted) return;
  for (const Pointer& pointer : pointers_) {
    if (pointer.use == 0 || command.IsDone()) continue;
    host_.transfers.push_back(host_.watches.Add(
        ClaimOf(pointer, command), {.reads_too = pointer.write,
                                    .watchpoints = kWatchpoints,
                                    .rotation = pointer.use - 1,
                                    .shared = true,
                                    .frame = StackFrame(pointer.addresses.hull().begin)}));
  }
  if (map_use_ != 0 && !command.blocking) map_event_ = TakeEvent();
}

uint64_t Passage::Mapped(Mapping& mapping, const Region& addresses) {
  if (uses_objects_on_host_) host_.backings.Yield(mapping.memory->Root(), mapping.map->call.stack);
  if (host_.watches.MayOverlap(addresses.hull()) && mapping.memory->Root().backing.empty()) {
    // The driver may give out a pinned buffer's old addresses for another.
    for (const Ref<Watch>& watch : host_.watches.Overlapping(addresses)) host_.watches.Drop(*watch);
  }
  if (map_use_ == 0) return addresses.hull().begin;
  return host_.views.Open(mapping, addresses, map_event_, map_use_ - 1);
}

}  // namespace clsan::host
