// Hooks for cl_khr_semaphore: a signal happens before the wait that takes it.
#include "absl/container/flat_hash_map.h"
#include "layer/enqueue.h"
#include "layer/extensions.h"

namespace clsan {
namespace {

using Semaphore = const void*;
using SemaphoreCommand = cl_int(cl_command_queue, cl_uint, const Semaphore*, const void*, cl_uint,
                                const cl_event*, cl_event*);

// The signals that no wait has taken yet. Guarded by the layer's lock.
absl::flat_hash_map<Semaphore, Ref<Command>>& Signals() {
  static auto& signals = *new absl::flat_hash_map<Semaphore, Ref<Command>>;
  return signals;
}

void Signal(Call& call, cl_command_queue, cl_uint count, const Semaphore* semaphores) {
  Enqueue enqueue(call);
  if (!enqueue.Run() || !enqueue.command() || semaphores == nullptr) return;
  for (const Semaphore semaphore : absl::MakeSpan(semaphores, count))
    Signals()[semaphore] = enqueue.command();
}

void Wait(Call& call, cl_command_queue, cl_uint count, const Semaphore* semaphores) {
  Enqueue enqueue(call);
  for (const Semaphore semaphore : absl::MakeSpan(semaphores, semaphores == nullptr ? 0 : count)) {
    if (const auto signal = Signals().extract(semaphore)) {
      enqueue.AddWait(signal.mapped().get());
    } else {
      // It will come from another API, or from a command that is still to be enqueued.
      call.layer().reporter.Unchecked(call.function().name, "its signal had not been seen");
      call.layer().rules.DistrustOrdering(call.function().name);
    }
  }
  enqueue.Run();
}

// The handle may be that of a semaphore that was released while signalled.
void Create(Call& call) {
  if (call.Forward()) Signals().erase(call.result<Semaphore>());
}

}  // namespace

std::vector<Function> SemaphoreFunctions() {
  constexpr char kParameters[] =
      "command_queue num_sema_objects sema_objects sema_payload_list num_events_in_wait_list "
      "event_wait_list event";
  return {Extension<Semaphore(cl_context, const void*, cl_int*), Create>(
              "clCreateSemaphoreWithPropertiesKHR", "context sema_props errcode_ret"),
          Signature<cl_int (*)(Semaphore)>::Describe("clRetainSemaphoreKHR", "sema_object"),
          Signature<cl_int (*)(Semaphore)>::Describe("clReleaseSemaphoreKHR", "sema_object"),
          Extension<SemaphoreCommand, Signal>("clEnqueueSignalSemaphoresKHR", kParameters),
          Extension<SemaphoreCommand, Wait>("clEnqueueWaitSemaphoresKHR", kParameters)};
}

}  // namespace clsan
