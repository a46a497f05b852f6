#include "layer/host/deliveries.h"

#include <sched.h>
#include <unistd.h>

#include <mutex>
#include <utility>

#include "absl/algorithm/container.h"
#include "layer/call.h"
#include "layer/layer.h"

namespace clsan::host {
namespace {

// For a command that the model holds complete. A driver may be late in marking it so. And where
// threads share a queue, the driver may have put it after another thread's wait that the model put
// it before; that thread must not block on it for good.
cl_int FinalStatus(const cl_icd_dispatch& driver, cl_event event, Patience patience) {
  const int most_naps = patience == Patience::kNone ? 0 : 5000;
  const auto status = [&] {
    return Ask<cl_int>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  };
  if (patience == Patience::kEndless && status() > CL_COMPLETE)
    return driver.clWaitForEvents(1, &event);
  for (int naps = 0; naps < most_naps && status() > CL_COMPLETE; ++naps) usleep(100);
  return status();
}

bool WaitsFor(const Description& command, const Chain& gate) {
  const Queue& queue = *command.queue;
  return (queue.in_order ? queue.foreign : queue.barrier).WaitsFor(gate) ||
         absl::c_any_of(command.waits,
                        [&](const Command* wait) { return wait->Through().WaitsFor(gate); });
}

}  // namespace

uint64_t Deliveries::staged_bytes() const {
  uint64_t bytes = 0;
  for (const Ref<Delivery>& delivery : pending_) bytes += delivery->staging.range().size();
  return bytes;
}

void Deliveries::Expect(const Ref<Delivery>& delivery) {
  pending_.push_back(delivery);
  if (!delivery->watch) return;
  // If the watch is lifted early, the program is to see what it would have seen without clsan.
  delivery->watch->on_lift = [this, delivery](bool memory_is_gone) {
    if (memory_is_gone) delivery->to = {};
    if (delivery->arrived_) Copy(*delivery);
  };
}

void Deliveries::Follow(const Ref<Delivery>& delivery, cl_event event) {
  if (event == nullptr) {
    delivery->to = {};
    delivery->then = nullptr;
    if (delivery->watch) watches_.Drop(*delivery->watch);
    delivery->arrived_ = true;
    return Deliver(*delivery, StackId::kNone);
  }
  delivery->event_ = event;
  if (!looks_ || !watches_.has_reporter() || !delivery->gates_.empty())
    return AskForCallback(*delivery);
  Look(*delivery);
  if (!delivery->arrived_) Trap::Wake();
}

// Runs `status` unlocked, unless the data has arrived. It returns the event's status, if it knows.
void Deliveries::UseEvent(Delivery& delivery, absl::FunctionRef<cl_int(cl_event)> status) {
  while (delivery.being_asked_ && !delivery.arrived_) layer_.Unlocked(sched_yield);
  cl_event event = delivery.event_;
  if (delivery.arrived_ || event == nullptr) return;
  delivery.being_asked_ = true;
  const cl_int found = layer_.Unlocked([&] { return status(event); });
  delivery.being_asked_ = false;
  if (found <= CL_COMPLETE) NoteArrival(delivery, found);
  if (delivery.delivered_) Deliver(delivery, StackId::kNone);
  ReleaseEvent(delivery);
}

void Deliveries::Look(Delivery& delivery) {
  if (delivery.being_asked_ || delivery.command->after.ClosedGate() != nullptr) return;
  UseEvent(delivery,
           [&](cl_event event) { return FinalStatus(layer_.driver, event, Patience::kNone); });
}

void Deliveries::AskForCallback(Delivery& delivery) {
  while (delivery.being_asked_ && !delivery.arrived_) layer_.Unlocked(sched_yield);
  if (delivery.arrived_ || delivery.event_ == nullptr || delivery.self_) return;
  delivery.self_ = &delivery;
  UseEvent(delivery, [&](cl_event event) {
    if (layer_.driver.clSetEventCallback(event, CL_COMPLETE, OnArrival, &delivery) != CL_SUCCESS)
      OnArrival(event, layer_.driver.clWaitForEvents(1, &event), &delivery);
    return CL_QUEUED;
  });
}

bool Deliveries::LookForArrivals() {
  ForEachPending([this](const Ref<Delivery>& delivery) {
    if (looks_) Look(*delivery);
  });
  return looks_ && absl::c_any_of(pending_, [](auto& delivery) { return !delivery->arrived_; });
}

void Deliveries::StopLooking() {
  looks_ = false;
  ForEachPending([this](const Ref<Delivery>& delivery) { AskForCallback(*delivery); });
}

// By index, since a copy of the list would need memory. While the lock is released entries can only
// move down.
void Deliveries::ForEachPending(absl::FunctionRef<void(const Ref<Delivery>&)> visit) {
  for (size_t index = pending_.size(); index-- > 0;) {
    if (index < pending_.size()) visit(Ref<Delivery>(pending_[index]));
  }
}

// As early as can be: on some drivers an event keeps its command's memory objects alive.
void Deliveries::ReleaseEvent(Delivery& delivery) {
  if (!delivery.arrived_ || delivery.being_asked_ || delivery.event_ == nullptr) return;
  cl_event event = std::exchange(delivery.event_, nullptr);
  layer_.Unlocked([&] { layer_.driver.clReleaseEvent(event); });
}

void Deliveries::OnArrival(cl_event /*event*/, cl_int status, void* state) {
  Layer& layer = Layer::Get();
  std::lock_guard lock(layer.mutex);
  const Ref<Delivery> delivery = std::exchange(static_cast<Delivery*>(state)->self_, {});
  layer.host.deliveries.NoteArrival(*delivery, status);
}

void Deliveries::NoteArrival(Delivery& delivery, cl_int status) {
  if (std::exchange(delivery.arrived_, true)) return;
  if (status != CL_COMPLETE) delivery.to = {};
  layer_.IfChecking([&] { Arrive(delivery); });
  if (!layer_.checking) Deliver(delivery, StackId::kNone);
}

void Deliveries::Arrive(Delivery& delivery) {
  const bool watched = delivery.watch && delivery.watch->active;
  if (!watched || !delivery.gates_.empty() || delivery.command->IsDone()) {
    Deliver(delivery, delivery.command->call.stack);
  } else if (!delivery.to.empty() && !delivery.watch->plan.own_pages) {
    watches_.CopyAround(*delivery.watch, delivery.distance);
  }
  ReleaseEvent(delivery);
}

void Deliveries::Copy(Delivery& delivery) {
  if (std::exchange(delivery.delivered_, true)) return;
  CopyRows(delivery.to, delivery.distance);
  delivery.staging = {};
  if (delivery.then) std::exchange(delivery.then, nullptr)();
}

// The data must have arrived. The delivery stays pending while another thread is using its event.
void Deliveries::Deliver(Delivery& delivery, StackId call) {
  const Ref<Delivery> keep(&delivery);
  if (delivery.watch) watches_.Lift(*delivery.watch, call);
  Copy(delivery);
  const auto gates = std::move(delivery.gates_);
  delivery.gates_.clear();
  const std::vector<std::function<void()>> postponed = std::exchange(delivery.postponed_, {});
  if (!delivery.being_asked_) std::erase(pending_, keep);
  ReleaseEvent(delivery);
  layer_.Unlocked([&] {
    for (cl_event gate : gates) {
      layer_.driver.clSetUserEventStatus(gate, CL_COMPLETE);
      layer_.driver.clReleaseEvent(gate);
    }
    for (const auto& action : postponed) action();
  });
}

void Deliveries::Await(Delivery& delivery, Patience patience, StackId call) {
  if (delivery.watch) watches_.Lift(*delivery.watch, call);
  UseEvent(delivery, [&](cl_event event) { return FinalStatus(layer_.driver, event, patience); });
  if (delivery.arrived_) Deliver(delivery, call);
}

void Deliveries::DeliverFinished(StackId call) {
  for (const Ref<Delivery>& delivery : std::vector(pending_)) {
    const Command& command = *delivery->command;
    if (!command.IsDone()) continue;
    Await(*delivery, command.thread == ThisThread() ? Patience::kEndless : Patience::kShort, call);
  }
}

void Deliveries::Settle(StackId call) {
  for (const Ref<Delivery>& delivery : std::vector(pending_)) {
    if (delivery->watch) watches_.Lift(*delivery->watch, call);
    // Its command may also be behind one that waits for the program, so the wait has a limit.
    if (delivery->command->after.ClosedGate() == nullptr) Await(*delivery, Patience::kShort, call);
  }
}

void Deliveries::Concede(StackId call) {
  for (const Ref<Delivery>& delivery : std::vector(pending_)) {
    if (delivery->command->IsDone() && delivery->watch) watches_.Lift(*delivery->watch, call);
  }
}

bool Deliveries::Postpone(std::function<void()> action) {
  for (const Ref<Delivery>& delivery : pending_) {
    if (!delivery->command->IsDone() || delivery->delivered_ || delivery->to.empty()) continue;
    delivery->postponed_.push_back(std::move(action));
    return true;
  }
  return false;
}

void Deliveries::Poll() {
  ForEachPending(
      [this](const Ref<Delivery>& delivery) { Await(*delivery, Patience::kNone, StackId::kNone); });
}

void Deliveries::Fence(cl_command_queue queue, absl::Span<const cl_event> waits) {
  ForEachPending([&](const Ref<Delivery>& delivery) {
    const Queue& own = *delivery->command->queue;
    // What a user event holds back must not hold back a command that does not depend on it.
    const bool needed = delivery->command->after.ClosedGate() == nullptr ||
                        (own.handle == queue && own.in_order) ||
                        absl::c_linear_search(waits, delivery->event_);
    if (!needed || delivery->event_ == nullptr || delivery->gates_.size() == kGatesInPlace ||
        std::exchange(delivery->fenced_, queue) == queue) {
      return;
    }
    cl_event gate = GateAfter(delivery, queue);
    if (gate == nullptr) return;
    layer_.Unlocked([&] {
      layer_.driver.clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
      layer_.driver.clReleaseEvent(gate);
    });
  });
}

cl_event Deliveries::GateAfterMarker(const Ref<Delivery>& delivery, cl_command_queue queue,
                                     absl::Span<const cl_event> waits) {
  const cl_icd_dispatch& driver = layer_.driver;
  cl_event marker = nullptr;
  layer_.Unlocked([&] {
    // With an empty list, a marker would wait for more than another command does.
    cl_event none = driver.clCreateUserEvent(
        Ask<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), nullptr);
    driver.clSetUserEventStatus(none, CL_COMPLETE);
    if (waits.empty()) waits = {&none, 1};
    driver.clEnqueueMarkerWithWaitList(queue, waits.size(), waits.data(), &marker);
    driver.clReleaseEvent(none);
  });
  Follow(delivery, marker);
  return GateAfter(delivery, queue);
}

cl_event Deliveries::GateAfter(const Ref<Delivery>& delivery, cl_command_queue queue) {
  const cl_icd_dispatch& driver = layer_.driver;
  cl_event gate = layer_.Unlocked([&] {
    cl_event event = driver.clCreateUserEvent(
        Ask<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), nullptr);
    if (event != nullptr) driver.clRetainEvent(event);
    return event;
  });
  if (gate != nullptr) delivery->gates_.push_back(gate);
  AskForCallback(*delivery);
  if (delivery->arrived_) Deliver(*delivery, delivery->command->call.stack);
  return gate;
}

void Deliveries::HandOver(const Region& addresses, const Description& command, StackId call,
                          std::vector<cl_event>& gates) {
  for (const Ref<Delivery>& delivery : std::vector(pending_)) {
    // It must not be made to wait for a user event that it does not wait for anyway.
    const Chain* held_by = delivery->command->after.ClosedGate();
    if (addresses == kEverywhere && held_by != nullptr && !WaitsFor(command, *held_by)) continue;
    if (addresses == kEverywhere && delivery->watch) watches_.Lift(*delivery->watch, call);
    if (delivery->delivered_ || !delivery->to.Overlaps(addresses)) continue;
    Look(*delivery);
    if (delivery->arrived_) {
      Deliver(*delivery, call);
      continue;
    }
    if (delivery->watch) watches_.Lift(*delivery->watch, call);
    auto* queue = FromWord<cl_command_queue>(ToWord(command.queue->handle));
    if (cl_event gate = GateAfter(delivery, queue)) gates.push_back(gate);
  }
}

}  // namespace clsan::host
