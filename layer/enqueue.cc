#include "layer/enqueue.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "layer/objects.h"
#include "layer/waits.h"
#include "rules/wording.h"

namespace clsan {
namespace {

// The queue, which an extension may have made out of sight. May release the lock.
[[gnu::noinline]] Queue* FindQueue(Call& call, cl_command_queue handle) {
  if (handle == nullptr) return nullptr;
  if (Object* known = call.tracker().objects().Find(Queue::kKind, handle)) {
    return known->alive() ? static_cast<Queue*>(known) : nullptr;
  }
  Queue* queue = RegisterQueue(call, handle);
  if (queue != nullptr) queue->adopted = true;
  return queue;
}

[[gnu::cold]] void BlameBounds(Call& call, const Memory& memory, const Region& region) {
  call.Blame(memory.type == MemoryType::kImage
                 ? absl::StrCat("origin and region reach outside ", Introduce(memory))
                 : absl::StrCat("bytes ", region.hull().begin, "..", region.hull().end,
                                " reach past the ", memory.extent.size(), " bytes of ",
                                Introduce(memory)));
}

}  // namespace

Enqueue::Enqueue(Call& call, cl_command_queue queue) : call_(call) {
  const bool looked_up = call.function().types[0] == Type::kQueue && call.object(0) != nullptr;
  queue_ = looked_up ? call.object<Queue>(0) : FindQueue(call, queue);
  description_.queue = queue_.get();
  description_.by = call.by();
  for (cl_event event : call.wait_list()) {
    if (Ref<const Command> command = CommandOf(call, event)) AddWait(std::move(command));
  }
}

void Enqueue::AddWait(Ref<const Command> command) {
  description_.waits.push_back(command.get());
  waits_.push_back(std::move(command));
}

Memory* Enqueue::memory(int index) const {
  Memory* memory = call_.object<Memory>(index);
  return memory != nullptr && memory->type != MemoryType::kOpaque ? memory : nullptr;
}

bool Enqueue::IsWithin(const Memory& memory, const Region& region) {
  if (region.hull().end <= memory.extent.size()) return true;
  BlameBounds(call_, memory, region);
  return false;
}

Region Enqueue::Locate(const Memory& memory, const Region& region) {
  return IsWithin(memory, region) ? region.Shifted(memory.extent.begin) : Region();
}

Access& Enqueue::AddAccess(Mode mode, Memory& memory) {
  Access& access = description_.accesses.emplace_back();
  access.memory = &memory;
  access.write = mode;
  return access;
}

void Enqueue::Add(Mode mode, Memory* memory, const Region& region) {
  if (memory == nullptr) return;
  if (!IsWithin(*memory, region) || region.empty()) return;
  AddAccess(mode, *memory).region = region.Shifted(memory->extent.begin);
}

void Enqueue::AddWhole(Mode mode, Memory& memory, Basis basis, int argument) {
  if (memory.type == MemoryType::kOpaque) return;
  Access& access = AddAccess(mode, memory);
  access.region = memory.extent;
  access.basis = basis;
  access.argument = static_cast<int16_t>(argument);
}

void Enqueue::AddListed(Mode mode, Basis basis, cl_uint count, const cl_mem* handles) {
  for (cl_mem handle : absl::MakeSpan(handles, handles == nullptr ? 0 : count)) {
    if (Object* memory = call_.Use(Memory::kKind, handle))
      AddWhole(mode, static_cast<Memory&>(*memory), basis);
  }
}

void Enqueue::AddPointer(Mode mode, int index, const Region& layout) {
  const Word pointer = call_.argument<Word>(index);
  if (pointer == 0) call_.Blame("the host pointer is NULL");
  if (pointer == 0) return;
  if (layout.empty()) return AddAnyHostMemory();  // As for an image that clsan does not know.
  Tracker& tracker = call_.tracker();
  const Region addresses = layout.Shifted(pointer);
  Memory* backed = tracker.FindBacked(addresses.hull());
  if (backed != nullptr && tracker.MappingAt(addresses.hull()) != nullptr) backed = nullptr;
  passage().AddPointer(index, addresses, mode, backed);
  if (backed != nullptr) {
    Add(mode, backed, addresses.Shifted(-backed->backing.begin));
  } else {
    AddAccess(mode, tracker.host()).region = addresses;
  }
}

void Enqueue::ClearHostMemory() {
  if (!queue_ || std::exchange(cleared_, true)) return;
  if (passage_ || host::Passage::IsNeeded(description_)) passage().Clear();
}

void Enqueue::Submit() {
  if (!queue_ || command_) return;
  ClearHostMemory();
  call_.Count(Counter::kCommands);
  call_.thread().provisional = &findings_;
  const absl::Cleanup stop = [this] { call_.thread().provisional = nullptr; };
  command_ = call_.tracker().Submit(description_);
  call_.layer().activity.Submitted(*command_, description_, range_);
}

// A refused command touches nothing. But an overlap of maps may be the very reason for the refusal.
void Enqueue::SettleFindings() {
  call_.layer().reporter.Settle(std::move(findings_), [this](const Finding& finding) {
    const bool explains =
        finding.rule == Rule::kMapOverlap && call_.error() == CL_INVALID_OPERATION;
    if (explains) call_.MarkExplained();
    return explains || call_.error() == CL_SUCCESS;
  });
}

template <typename Forward>
bool Enqueue::RunWith(Forward forward) {
  if (Description* described = call_.described()) [[unlikely]] {
    *described = std::move(description_);
    return true;
  }
  if (!queue_) return forward();
  Tracker& tracker = call_.tracker();
  Submit();

  const int event_out = call_.function().event_out;
  const auto* event = event_out >= 0 ? call_.argument<cl_event*>(event_out) : nullptr;
  if (passage_) passage_->Begin(*command_);

  bool accepted;
  if (description_.blocking) {
    queue_->Flush();
    accepted = Wait(call_, command_->Through(), forward);
    tracker.NoteSyncAttempt(SyncAttempt::Kind::kBlocking, call_.site(), queue_.get());
  } else {
    accepted = forward();
  }
  // First, since staged data would be lost if an allocation failed before it.
  if (passage_) passage_->End(*command_, accepted);
  if (!findings_.with_tickets.empty()) SettleFindings();
  if (!accepted) tracker.Cancel(description_, *command_);
  call_.layer().activity.Answered(*command_, description_);
  if (accepted && event != nullptr) {
    tracker.objects().Add<Event>(Event::kKind, *event, call_.site(), queue_.get()).command =
        command_.get();
  }
  return accepted;
}

bool Enqueue::Run() {
  return RunWith([this] { return call_.Forward(); });
}

bool Enqueue::Run(absl::FunctionRef<Word()> instead) {
  return RunWith([&] { return call_.Forward(instead); });
}

}  // namespace clsan
