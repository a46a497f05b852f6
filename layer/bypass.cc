#include "layer/bypass.h"

#include <array>
#include <mutex>

namespace clsan {
namespace {

struct Callback {
  void (*function)(cl_event, cl_int, void*);
  void* user_data;
};

void RunCallback(cl_event event, cl_int status, const Callback* callback) {
  {
    const std::lock_guard lock(Layer::Get().mutex);
    ReturnMemory(Layer::Get());
  }
  callback->function(event, status, callback->user_data);
}

// The driver may run the program's callback before the one that delivers the data.
void WrapCallback(Word* arguments) {
  static constinit std::array<Callback, 1024> callbacks = {};
  static constinit size_t used = 0;
  if (used == callbacks.size() || arguments[2] == 0) return;
  callbacks[used] = {FromWord<decltype(Callback::function)>(arguments[2]),
                     FromWord<void*>(arguments[3])};
  arguments[2] = ToWord(RunCallback);
  arguments[3] = ToWord(&callbacks[used++]);
}

}  // namespace

Word Bypass(Layer& layer, const Function& function, Word* arguments) {
  const auto is = [&](Api api) { return &function == &FunctionOf(api); };
  host::Deliveries& deliveries = layer.host.deliveries;
  auto* queue = FromWord<cl_command_queue>(arguments[0]);
  const absl::Span<const cl_event> waits = WaitListOf(function, arguments);
  ReturnMemory(layer);
  if (function.types[0] == Type::kQueue && (function.wait_list >= 0 || is(Api::clFinish)))
    deliveries.Fence(queue, waits);
  if (is(Api::clSetEventCallback) && !deliveries.empty()) WrapCallback(arguments);

  cl_event gate = nullptr;
  if (is(Api::clEnqueueUnmapMemObject)) {
    const auto [pointer, copy] = layer.host.views.Abandon(arguments[2]);
    arguments[2] = pointer;
    if (copy) gate = deliveries.GateAfterMarker(copy, queue, waits);
  }
  if (gate != nullptr) {
    arguments[function.wait_list - 1] = 1;
    arguments[function.wait_list] = ToWord(&gate);
  }
  return layer.Unlocked([&] {
    const Word result = function.invoke(function.target, arguments);
    if (gate != nullptr) layer.driver.clReleaseEvent(gate);
    return result;
  });
}

void ReturnMemory(Layer& layer) {
  layer.GiveUp();
  layer.host.deliveries.Poll();
}

}  // namespace clsan
