#include "layer/host/deliveries.h"

#include <sched.h>
#include <unistd.h>

#include <mutex>
#include <utility>

#include "layer/call.h"
#include "layer/layer.h"

namespace clsan::host {
namespace {

// For a command that the model holds complete. A driver may be late in marking it so. And where
// threads share a queue, the driver may have put it after another thread's wait that the model put
// it before; that thread must not block on it for good.
cl_int FinalStatus(const cl_icd_dispatch& driver, cl_event event, bool surely_awaited) {
  constexpr int kNaps = 5000;
  const auto status = [&] {
    return Ask<cl_int>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  };
  if (surely_awaited && status() > CL_COMPLETE) return driver.clWaitForEvents(1, &event);
  for (int naps = 0; naps < kNaps && status() > CL_COMPLETE; ++naps) usleep(100);
  return status();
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
  delivery->being_asked_ = true;
  auto* state = new Ref<Delivery>(delivery);
  layer_.Unlocked([&] {
    if (layer_.driver.clSetEventCallback(event, CL_COMPLETE, OnArrival, state) == CL_SUCCESS)
      return;
    OnArrival(event, layer_.driver.clWaitForEvents(1, &event), state);
  });
  delivery->being_asked_ = false;
  if (delivery->delivered_) Deliver(*delivery, StackId::kNone);
}

void Deliveries::OnArrival(cl_event /*event*/, cl_int status, void* state) {
  Layer& layer = Layer::Get();
  std::lock_guard lock(layer.mutex);
  const std::unique_ptr<Ref<Delivery>> delivery(static_cast<Ref<Delivery>*>(state));
  layer.host.deliveries.Arrive(**delivery, status);
}

void Deliveries::Arrive(Delivery& delivery, cl_int status) {
  if (std::exchange(delivery.arrived_, true)) return;
  if (status != CL_COMPLETE) delivery.to = {};
  const bool watched = delivery.watch && delivery.watch->active;
  if (!watched || !delivery.gates_.empty() || delivery.command->IsDone()) {
    Deliver(delivery, delivery.command->call.stack);
  } else if (!delivery.to.empty() && !delivery.watch->plan.own_pages) {
    watches_.CopyAround(*delivery.watch, delivery.distance);
  }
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
  const std::vector<cl_event> gates = std::exchange(delivery.gates_, {});
  cl_event event = nullptr;
  if (!delivery.being_asked_) {
    event = std::exchange(delivery.event_, nullptr);
    std::erase(pending_, keep);
  }
  layer_.Unlocked([&] {
    for (cl_event gate : gates) {
      layer_.driver.clSetUserEventStatus(gate, CL_COMPLETE);
      layer_.driver.clReleaseEvent(gate);
    }
    if (event != nullptr) layer_.driver.clReleaseEvent(event);
  });
}

void Deliveries::DeliverFinished(StackId call) {
  for (const Ref<Delivery>& delivery : std::vector(pending_)) {
    if (!delivery->command->IsDone()) continue;
    if (delivery->watch) watches_.Lift(*delivery->watch, call);
    // The driver may call back after its waits have returned, so the event is asked.
    while (delivery->being_asked_ && !delivery->arrived_) layer_.Unlocked(sched_yield);
    if (!delivery->arrived_ && delivery->event_ != nullptr) {
      cl_event event = delivery->event_;
      delivery->being_asked_ = true;
      const bool surely_awaited = delivery->command->thread == ThisThread();
      const cl_int status =
          layer_.Unlocked([&] { return FinalStatus(layer_.driver, event, surely_awaited); });
      delivery->being_asked_ = false;
      if (status < CL_COMPLETE) delivery->to = {};
      delivery->arrived_ |= status <= CL_COMPLETE;
    }
    if (delivery->arrived_) Deliver(*delivery, call);
  }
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
  if (delivery->arrived_) Deliver(*delivery, delivery->command->call.stack);
  return gate;
}

void Deliveries::HandOver(const Region& addresses, cl_command_queue queue, StackId call,
                          std::vector<cl_event>& gates) {
  for (const Ref<Delivery>& delivery : std::vector(pending_)) {
    if (addresses == kEverywhere && delivery->watch) watches_.Lift(*delivery->watch, call);
    if (delivery->delivered_ || !delivery->to.Overlaps(addresses)) continue;
    if (delivery->arrived_) {
      Deliver(*delivery, call);
      continue;
    }
    if (delivery->watch) watches_.Lift(*delivery->watch, call);
    if (cl_event gate = GateAfter(delivery, queue)) gates.push_back(gate);
  }
}

}  // namespace clsan::host
