#include "layer/activity.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

namespace clsan {
namespace {

using journal::Operand;

Operand::Type OperandType(const Memory& memory) {
  if (memory.type == MemoryType::kBuffer) [[likely]]
    return Operand::Type::kBuffer;
  switch (memory.type) {
    case MemoryType::kSubBuffer:
      return Operand::Type::kSubBuffer;
    case MemoryType::kImage:
      return Operand::Type::kImage;
    case MemoryType::kHost:
      return Operand::Type::kHost;
    default:
      return memory.IsSvm() ? Operand::Type::kSvm : Operand::Type::kOther;
  }
}

// These write field by field: building an Operand and copying it stalls the processor.

void SetBytes(Operand& operand, const Memory& memory, const Region& region, bool written) {
  operand.kind = written ? Operand::Kind::kWritten : Operand::Kind::kRead;
  operand.type = OperandType(memory);
  operand.object = memory.number;
  operand.first = region.hull().begin - memory.extent.begin;
  operand.second = region.hull().end - memory.extent.begin;
}

void SetArgument(Operand& operand, const Argument& argument) {
  if (argument.object) {
    const Memory* memory = argument.memory();
    operand.kind = Operand::Kind::kObject;
    operand.type = memory != nullptr ? OperandType(*memory) : Operand::Type::kSampler;
    operand.object = argument.object->number;
    return;
  }
  const bool is_local = argument.kind == Argument::Kind::kLocal;
  operand.kind = is_local ? Operand::Kind::kLocal : Operand::Kind::kValue;
  operand.first = argument.bytes.word();
  operand.second = argument.size;
}

void SetSizes(Operand& operand, Operand::Kind kind, const size_t* sizes, cl_uint dimensions) {
  operand.kind = kind;
  operand.first = sizes[0];
  operand.second = dimensions > 1 ? sizes[1] : 0;
  operand.object = dimensions > 2 ? sizes[2] : 0;
}

void DescribeOperands(const Description& description, const Geometry* range,
                      journal::Command& record) {
  Operand* next = record.operands.data();
  if (range != nullptr && range->dimensions >= 1 && range->dimensions <= 3) {
    if (range->global != nullptr)
      SetSizes(*next++, Operand::Kind::kGlobalSize, range->global, range->dimensions);
    if (range->local != nullptr)
      SetSizes(*next++, Operand::Kind::kLocalSize, range->local, range->dimensions);
  }
  const auto add = [&](const auto& items, auto set) {
    const size_t taken = next - record.operands.data();
    record.operand_count = taken + items.size();
    for (const auto& item : absl::MakeConstSpan(items).subspan(0, record.operands.size() - taken))
      set(*next++, item);
  };
  if (description.kernel != nullptr) return add(description.kernel->arguments, SetArgument);
  add(description.accesses, [](Operand& operand, const Access& access) {
    SetBytes(operand, *access.memory, access.region, access.write);
  });
}

void AddAwaited(uint64_t number, journal::Wait& wait) {
  wait.first_command = wait.commands++ == 0 ? number : std::min(wait.first_command, number);
  wait.last_command = std::max(wait.last_command, number);
}

void SetGate(const Chain* gate, journal::Wait& wait) {
  wait.user_event = gate != nullptr ? gate->event_number : 0;
  wait.user_event_created = gate != nullptr ? gate->event_created : StackId::kNone;
}

// A record counts once it has its number, so a process killed while writing leaves none half done.
void Publish(uint64_t& field, uint64_t number) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  field = number;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace

template <typename Visitor>
void Activity::ForEachSlot(Visitor visit) {
  for (uint64_t bits = used_; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

size_t Activity::TakeSlot() {
  constexpr size_t kRingStart = journal::kCommands - kRing;
  size_t slot = std::countr_one(used_);
  if (slot >= kRingStart) slot = kRingStart + ring_position_++ % kRing;
  if (Tick& position = slots_[slot].position; position.chain) {
    if (evicted_.chain != position.chain) evicted_.chain = position.chain;
    evicted_.tick = position.tick;
    fixed().unlisted_commands = 1;
  }
  used_ |= uint64_t{1} << slot;
  return slot;
}

void Activity::FreeSlot(size_t slot) {
  fixed().commands[slot].number = 0;
  slots_[slot].position.chain = {};
  slots_[slot].gate = {};
  used_ &= ~(uint64_t{1} << slot);
}

void Activity::Submitted(const Command& command, const Description& description,
                         const Geometry* range) {
  const size_t index = TakeSlot();
  Slot& slot = slots_[index];
  const Chain* gate = command.after.ClosedGate();
  if (slot.position.chain != command.position.chain) slot.position.chain = command.position.chain;
  slot.position.tick = command.position.tick;
  if (slot.gate.get() != gate) slot.gate = gate;
  journal::Command& record = fixed().commands[index];
  Publish(record.number, 0);
  const Kernel* kernel = description.kernel;
  if (const uint64_t number = kernel != nullptr ? kernel->number : 0;
      std::exchange(slot.kernel, number) != number) {
    strncpy(record.kernel.data(), kernel != nullptr ? kernel->name.c_str() : "",
            record.kernel.size() - 1);
  }
  record.site = ProcessReporter::SiteOf(command.call.function, command.call.stack);
  record.queue = description.queue->number;
  record.wait = {};
  for (const Command* awaited : description.waits) {
    if (awaited->number != 0 && !awaited->IsDone()) AddAwaited(awaited->number, record.wait);
  }
  SetGate(gate, record.wait);
  DescribeOperands(description, range, record);
  Publish(record.number, command.number);
}

void Activity::Refused(const Command& command) {
  ForEachSlot([&](size_t slot) {
    if (fixed().commands[slot].number == command.number) FreeSlot(slot);
  });
}

void Activity::OpenMapping(const Command& map, Mapping& mapping) {
  auto& records = fixed().mappings;
  if (listed_mappings_ == records.size()) {
    ++fixed().unlisted_mappings;
    return;
  }
  ++listed_mappings_;
  const auto record = std::ranges::find(records, 0, &journal::Mapping::command);
  mapping.journal_slot = record - records.begin();
  record->site = ProcessReporter::SiteOf(map.call.function, map.call.stack);
  SetBytes(record->bytes, *mapping.memory, mapping.region, mapping.writable);
  Publish(record->command, map.number);
}

void Activity::CloseMapping(const Mapping& mapping) {
  if (uint64_t& listed = fixed().mappings[mapping.journal_slot].command;
      listed == mapping.map->number) {
    listed = 0;
    --listed_mappings_;
  } else if (fixed().unlisted_mappings > 0) {
    --fixed().unlisted_mappings;
  }
}

void Activity::Refresh() {
  ForEachSlot([this](size_t slot) {
    if (slots_[slot].position.IsDone()) {
      FreeSlot(slot);
    } else if (slots_[slot].gate && !slots_[slot].gate->IsClosedGate()) {
      SetGate(nullptr, fixed().commands[slot].wait);
    }
  });
  if (evicted_.chain && evicted_.IsDone()) {
    evicted_ = {};
    fixed().unlisted_commands = 0;
  }
  for (const auto& [target, wait] : waits_) SetGate(target->ClosedGate(), *wait);
}

void Activity::BeginWait(journal::Thread* thread, const Clock& target) {
  if (thread == nullptr) return;
  thread->wait = {};
  ForEachSlot([&](size_t slot) {
    if (!target.Includes(slots_[slot].position)) return;
    AddAwaited(fixed().commands[slot].number, thread->wait);
  });
  SetGate(target.ClosedGate(), thread->wait);
  thread->waiting_call = thread->calls_made;
  waits_.emplace_back(&target, &thread->wait);
}

void Activity::EndWait(const Clock& target) {
  std::erase_if(waits_, [&](const auto& wait) { return wait.first == &target; });
}

bool Activity::has_unfinished_launch() {
  bool found = false;
  ForEachSlot([&](size_t slot) { found |= slots_[slot].kernel != 0; });
  return found || evicted_.chain;
}

void Activity::Forget() {
  fixed_ = nullptr;
  slots_ = {};
  used_ = 0;
  evicted_ = {};
  listed_mappings_ = 0;
  waits_.clear();
}

}  // namespace clsan
