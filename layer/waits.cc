// Hooks for events, markers, barriers, flushes and waits.
#include "layer/waits.h"

#include <algorithm>
#include <memory>
#include <mutex>

#include "layer/bypass.h"
#include "layer/callbacks.h"
#include "layer/enqueue.h"
#include "layer/hooks.h"

namespace clsan {
namespace {

using Attempt = SyncAttempt::Kind;

// Every way of learning of a completion ends here, before the program gets to act on it. May
// release the lock.
void SawComplete(Layer& layer, const Clock& clock, StackId call) {
  clock.MarkDone();
  layer.activity.Refresh();
  layer.host.SawComplete(call);
}

void Flush(Call& call) {
  Queue* queue = call.object<Queue>(0);
  if (queue == nullptr) return;
  queue->Flush();
  call.tracker().NoteSyncAttempt(Attempt::kFlush, call.site(), queue);
}

void Finish(Call& call) {
  const Ref<Queue> queue = call.object<Queue>(0);
  if (!queue) return;
  queue->Flush();
  Wait(call, queue->Everything(), [&] { return call.Forward(); });
  call.tracker().NoteSyncAttempt(Attempt::kFinish, call.site(), queue.get());
}

void WaitForEvents(Call& call) {
  Clock target;
  for (cl_event event : call.wait_list()) {
    const Ref<const Command> command = CommandOf(call, event);
    if (!command) continue;
    command->AddTo(target);
    if (command->queue) command->queue->Flush();
  }
  target.Normalize();
  Wait(call, target, [&] { return call.Forward(); });
  call.tracker().NoteSyncAttempt(Attempt::kEventWait, call.site(), nullptr);
}

// Revisions of the specification disagree on whether polling synchronises. Programs rely on it.
void GetEventInfo(Call& call, cl_event event, cl_event_info key, size_t, const cl_int* status) {
  if (key != CL_EVENT_COMMAND_EXECUTION_STATUS || status == nullptr) return;
  const Event* known = call.object<Event>(0);
  const Ref<const Command> command = known != nullptr ? known->command : CommandOf(call, event);
  if (!call.Forward() || !command) return;
  if (*status <= CL_COMPLETE) {
    SawComplete(call.layer(), command->Through(), call.site().stack);
  } else {
    call.tracker().NoteSyncAttempt(Attempt::kPoll, call.site(), command->queue.get());
  }
}

struct Callback {
  void (*function)(cl_event, cl_int, void*);
  void* user_data;
  Ref<Object> event;  // Held, since the callback is handed it. Null if it is unknown.
  Ref<const Command> command;
  Watchdog::CallbackTicket ticket;
  StackId registered;
};

// Needs the lock.
void Retire(Layer& layer, std::unique_ptr<Callback> callback) {
  layer.watchdog.RemoveCallback(callback->ticket);
  if (callback->event) layer.IfChecking([&] { layer.tracker.objects().Unhold(*callback->event); });
}

template <bool kOnCompletion>
void RunCallback(cl_event event, cl_int status, void* state) {
  std::unique_ptr<Callback> callback(static_cast<Callback*>(state));
  Layer& layer = Layer::Get();
  if (kOnCompletion) {
    std::lock_guard lock(layer.mutex);
    layer.IfChecking(
        [&] { SawComplete(layer, callback->command->Through(), callback->registered); });
    if (!layer.checking) ReturnMemory(layer);
  }
  const InCallback in_callback;
  callback->function(event, status, callback->user_data);
  std::lock_guard lock(layer.mutex);
  Retire(layer, std::move(callback));
}

void SetEventCallback(Call& call, cl_event event, cl_int trigger,
                      void (*function)(cl_event, cl_int, void*), void* user_data) {
  Object* known = call.object(0);
  Ref<const Command> command =
      known != nullptr ? static_cast<Event*>(known)->command : CommandOf(call, event);
  if (function == nullptr || !command) return;
  const auto ticket = call.layer().watchdog.AddCallback(*command);
  auto* callback =
      new Callback{function, user_data, known, std::move(command), ticket, call.site().stack};
  if (known != nullptr) Objects::Hold(*known);
  call.Replace(2, trigger == CL_COMPLETE ? RunCallback<true> : RunCallback<false>);
  call.Replace(3, callback);
  if (!call.Forward()) Retire(call.layer(), std::unique_ptr<Callback>(callback));
}

void CreateUserEvent(Call& call) {
  const Ref<Object> context = call.object(0);
  if (call.Forward())
    call.tracker().AddUserEvent(call.result<cl_event>(), call.site(), context.get());
}

// Nothing that OpenCL can see follows from another API's fence.
void CreateForeignEvent(Call& call) {
  const Ref<Object> context = call.object(0);
  if (!call.Forward()) return;
  Tracker& tracker = call.tracker();
  tracker.objects()
      .Add<Event>(Event::kKind, call.result<cl_event>(), call.site(), context.get())
      .command = tracker.UnknownEvent();
}

void SetUserEventStatus(Call& call, cl_event, cl_int status) {
  const Event* event = call.object<Event>(0);
  if (event != nullptr && status <= CL_COMPLETE)
    call.tracker().SetUserEvent(*event, status < CL_COMPLETE);
  call.layer().activity.Refresh();
  call.layer().host.UserEventSet();
}

template <Ordering kOrdering>
void Order(Call& call) {
  Enqueue enqueue(call);
  enqueue.description().ordering = kOrdering;
  enqueue.Run();
}

}  // namespace

Ref<const Command> CommandOf(Call& call, cl_event event) {
  if (event == nullptr) return nullptr;
  Object* found = call.tracker().objects().Find(Event::kKind, event);
  if (found == nullptr) return call.tracker().UnknownEvent();
  const Object* alive = call.Use(found);
  return alive != nullptr ? static_cast<const Event*>(alive)->command : nullptr;
}

bool Wait(Call& call, const Clock& target, absl::FunctionRef<bool()> forward) {
  Layer& layer = call.layer();
  layer.tracker.BeginWait(call.by(), target);
  if (InCallback::Now() && !std::ranges::all_of(target.ticks(), &Tick::IsDone)) [[unlikely]]
    layer.rules.OnWaitInCallback(call.site());
  const bool gated = target.ClosedGate() != nullptr;
  if (gated) layer.watchdog.AddWait(call.site(), target);
  layer.activity.BeginWait(call.thread().journal, target);
  const bool succeeded = forward();
  layer.activity.EndWait(target);
  if (gated) layer.watchdog.RemoveWait(target);
  if (succeeded || call.error() == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    SawComplete(layer, target, call.site().stack);
  return succeeded;
}

void HookWaits() {
  Hook<Flush>(Api::clFlush);
  Hook<Finish>(Api::clFinish);
  Hook<WaitForEvents>(Api::clWaitForEvents);
  Hook<GetEventInfo>(Api::clGetEventInfo);
  Hook<SetEventCallback>(Api::clSetEventCallback);
  Hook<CreateUserEvent>(Api::clCreateUserEvent);
  Hook<CreateForeignEvent>(Api::clCreateEventFromGLsyncKHR, Api::clCreateEventFromEGLSyncKHR);
  Hook<SetUserEventStatus>(Api::clSetUserEventStatus);
  Hook<Order<Ordering::kMarker>>(Api::clEnqueueMarker, Api::clEnqueueMarkerWithWaitList);
  Hook<Order<Ordering::kBarrier>>(Api::clEnqueueBarrier, Api::clEnqueueBarrierWithWaitList,
                                  Api::clEnqueueWaitForEvents);
}

}  // namespace clsan
