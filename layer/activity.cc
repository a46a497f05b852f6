#include "layer/activity.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

namespace clsan {
namespace {

using journal::Operand;

Operand::Type OperandType(const Memory& memory) {
  switch (memory.type) {
    case MemoryType::kBuffer:
      return Operand::Type::kBuffer;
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

Operand BytesOperand(const Memory& memory, const Region& region, bool written) {
  return {written ? Operand::Kind::kWritten : Operand::Kind::kRead, OperandType(memory),
          static_cast<uint32_t>(memory.number), region.hull().begin - memory.extent.begin,
          region.hull().end - memory.extent.begin};
}

Operand ArgumentOperand(const Argument& argument) {
  if (argument.object) {
    const Memory* memory = argument.memory();
    return {Operand::Kind::kObject,
            memory != nullptr ? OperandType(*memory) : Operand::Type::kSampler,
            static_cast<uint32_t>(argument.object->number)};
  }
  const bool is_local = argument.kind == Argument::Kind::kLocal;
  Operand operand{.kind = is_local ? Operand::Kind::kLocal : Operand::Kind::kValue,
                  .second = argument.size};
  std::memcpy(&operand.first, argument.bytes.data(),
              std::min(argument.bytes.size(), sizeof operand.first));
  return operand;
}

Operand SizesOperand(Operand::Kind kind, const size_t* sizes, cl_uint dimensions) {
  return {.kind = kind,
          .object = static_cast<uint32_t>(dimensions > 2 ? sizes[2] : 0),
          .first = sizes[0],
          .second = dimensions > 1 ? sizes[1] : 0};
}

void DescribeOperands(const Description& description, const Geometry* range,
                      journal::Command& record) {
  uint32_t count = 0;
  const auto add = [&](const Operand& operand) {
    if (count < record.operands.size()) record.operands[count] = operand;
    ++count;
  };
  if (range != nullptr && range->dimensions >= 1 && range->dimensions <= 3) {
    if (range->global)
      add(SizesOperand(Operand::Kind::kGlobalSize, range->global, range->dimensions));
    if (range->local) add(SizesOperand(Operand::Kind::kLocalSize, range->local, range->dimensions));
  }
  record.kernel[0] = '\0';
  if (const Kernel* kernel = description.kernel) {
    std::memcpy(record.kernel.data(), kernel->name.c_str(),
                std::min(kernel->name.size() + 1, record.kernel.size()));
    for (const Argument& argument : kernel->arguments) add(ArgumentOperand(argument));
  } else {
    for (const Access& access : description.accesses) {
      add(BytesOperand(*access.memory, access.region, access.write));
    }
  }
  record.operand_count = count;
}

void AddAwaited(uint64_t number, journal::Wait& wait) {
  wait.first_command = wait.commands++ == 0 ? number : std::min(wait.first_command, number);
  wait.last_command = std::max(wait.last_command, number);
}

void SetGate(const Clock& clock, journal::Wait& wait) {
  const Chain* gate = clock.ClosedGate();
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
  for (size_t half = 0; half < used_.size(); ++half) {
    for (uint64_t bits = used_[half]; bits != 0; bits &= bits - 1) {
      visit(half * kHalf + std::countr_zero(bits));
    }
  }
}

size_t Activity::TakeSlot() {
  size_t slot = std::countr_one(used_[0]);
  if (slot == kHalf) slot += ring_position_++ % kHalf;
  if (commands_[slot]) {
    evicted_ = std::move(commands_[slot]);
    fixed().unlisted_commands = 1;
  }
  used_[slot / kHalf] |= uint64_t{1} << slot % kHalf;
  return slot;
}

void Activity::Submitted(const Command& command, const Description& description,
                         const Geometry* range) {
  const size_t slot = TakeSlot();
  commands_[slot] = &command;
  journal::Command& record = fixed().commands[slot];
  Publish(record.number, 0);
  record.site = reporter_.Record(command.call.function, command.call.stack);
  record.queue = description.queue->number;
  record.wait = {};
  for (const Command* awaited : description.waits) {
    if (awaited->number != 0 && !awaited->IsDone()) AddAwaited(awaited->number, record.wait);
  }
  SetGate(command.after, record.wait);
  DescribeOperands(description, range, record);
  Publish(record.number, command.number);
}

void Activity::Answered(const Command& command, const Description& description) {
  if (command.failed) return Refresh();
  if (description.opens) OpenMapping(command, *description.opens);
  if (description.closes) CloseMapping(description.closes->map->number);
}

void Activity::OpenMapping(const Command& map, const Mapping& mapping) {
  auto& records = fixed().mappings;
  if (mappings_.size() == records.size()) {
    ++fixed().unlisted_mappings;
    return;
  }
  const auto record = std::ranges::find(records, 0, &journal::Mapping::command);
  mappings_[map.number] = record - records.begin();
  record->site = reporter_.Record(map.call.function, map.call.stack);
  record->bytes = BytesOperand(*mapping.memory, mapping.region, mapping.writable);
  Publish(record->command, map.number);
}

void Activity::CloseMapping(uint64_t map_number) {
  if (const auto entry = mappings_.extract(map_number)) {
    fixed().mappings[entry.mapped()].command = 0;
  } else if (fixed().unlisted_mappings > 0) {
    --fixed().unlisted_mappings;
  }
}

void Activity::Refresh() {
  ForEachSlot([this](size_t slot) {
    journal::Command& record = fixed().commands[slot];
    if (commands_[slot]->IsDone()) {
      record.number = 0;
      commands_[slot] = nullptr;
      used_[slot / kHalf] &= ~(uint64_t{1} << slot % kHalf);
    } else if (record.wait.user_event != 0) {
      SetGate(commands_[slot]->after, record.wait);
    }
  });
  if (evicted_ && evicted_->IsDone()) {
    evicted_ = nullptr;
    fixed().unlisted_commands = 0;
  }
  for (const auto& [target, wait] : waits_) SetGate(*target, *wait);
}

void Activity::BeginWait(const Clock& target) {
  journal::Thread* thread = ProcessReporter::thread();
  if (thread == nullptr) return;
  thread->wait = {};
  ForEachSlot([&](size_t slot) {
    const Command& command = *commands_[slot];
    if (target.Includes(command.position)) AddAwaited(command.number, thread->wait);
  });
  SetGate(target, thread->wait);
  thread->waiting_call = thread->calls_made;
  waits_.emplace_back(&target, &thread->wait);
}

void Activity::EndWait(const Clock& target) {
  std::erase_if(waits_, [&](const auto& wait) { return wait.first == &target; });
}

void Activity::Forget() {
  fixed_ = nullptr;
  commands_ = {};
  used_ = {};
  evicted_ = nullptr;
  mappings_.clear();
  waits_.clear();
}

}  // namespace clsan
