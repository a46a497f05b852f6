// Hooks for destructor callbacks and native kernels. Each proves some commands complete.
#include "layer/callbacks.h"

#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#include "layer/enqueue.h"
#include "layer/hooks.h"

namespace clsan {
namespace {

struct Destructor {
  void (*function)(cl_mem, void*);
  void* user_data;
  Ref<Memory> memory;
  StackId registered;
};

void RunDestructor(cl_mem handle, Destructor* destructor) {
  Layer& layer = Layer::Get();
  std::unique_lock lock(layer.mutex);
  const auto [function, user_data] = std::pair(destructor->function, destructor->user_data);
  bool postponed = false;
  layer.IfChecking([&] {
    destructor->memory->last_use = {};
    Conclude(layer, destructor->memory->last_users, destructor->registered);
    postponed = layer.host.deliveries.Postpone([=] { RunDestructor(handle, destructor); });
  });
  if (postponed) return;
  delete destructor;
  lock.unlock();
  const InCallback in_callback;
  function(handle, user_data);
}

void SetDestructor(Call& call, cl_mem, void (*function)(cl_mem, void*), void* user_data) {
  Memory* memory = call.object<Memory>(0);
  if (memory == nullptr || function == nullptr) return;
  memory->has_destructor = true;
  auto* destructor = new Destructor{function, user_data, memory, call.site().stack};
  call.Replace(1, RunDestructor);
  call.Replace(2, destructor);
  if (!call.Forward()) delete destructor;
}

// Goes before a native kernel's own arguments, which the driver copies.
struct alignas(64) NativePrefix {
  void (*function)(void*);
  bool has_arguments;
  Ref<Command>* command;
};

void RunNative(char* arguments) {
  NativePrefix prefix;
  std::memcpy(&prefix, arguments, sizeof prefix);
  {
    Layer& layer = Layer::Get();
    const std::lock_guard lock(layer.mutex);
    const std::unique_ptr<Ref<Command>> command(prefix.command);
    layer.IfChecking([&] { Conclude(layer, Before(**command), (*command)->call.stack); });
  }
  prefix.function(prefix.has_arguments ? arguments + sizeof prefix : nullptr);
}

void EnqueueNative(Call& call, cl_command_queue, void (*function)(void*), const char* arguments,
                   size_t size, cl_uint count, const cl_mem* handles, const char** places) {
  Enqueue enqueue(call);
  enqueue.AddAnyHostMemory();
  enqueue.AddListed(kWrite, Basis::kGuess, count, handles);
  enqueue.Submit();
  const bool is_valid = function != nullptr && (arguments == nullptr) == (size == 0) &&
                        (count == 0 ? places == nullptr : places != nullptr && size > 0);
  if (!is_valid || !enqueue.command()) {
    enqueue.Run();
    return;
  }
  const NativePrefix prefix = {function, size > 0, new Ref<Command>(enqueue.command())};
  std::vector<char> block(sizeof prefix + size);
  std::memcpy(block.data(), &prefix, sizeof prefix);
  std::copy_n(arguments, size, block.data() + sizeof prefix);
  std::vector<const char*> moved(places, places + count);
  for (const char*& place : moved) place = block.data() + sizeof prefix + (place - arguments);
  call.Replace(1, RunNative);
  call.Replace(2, block.data());
  call.Replace(3, block.size());
  if (count > 0) call.Replace(6, moved.data());
  if (!enqueue.Run()) delete prefix.command;
}

}  // namespace

Clock Before(const Command& command) {
  Clock clock;
  const Clock through = command.Through();
  for (const Tick& tick : through.ticks()) {
    const bool is_own = tick.chain == command.position.chain;
    clock.Add(Tick{tick.chain, is_own ? tick.tick - 1 : tick.tick});
  }
  clock.Normalize();
  return clock;
}

void Conclude(Layer& layer, const Clock& clock, StackId call) {
  if (clock.ClosedGate() != nullptr) return;
  clock.MarkDone();
  layer.activity.Refresh();
  for (const Ref<host::Watch>& watch : layer.host.transfers) {
    if (watch->claim.command->IsDone()) layer.host.watches.Lift(*watch, call);
  }
  layer.host.deliveries.Concede(call);
}

void HookCallbacks() {
  Hook<SetDestructor>(Api::clSetMemObjectDestructorCallback);
  Hook<EnqueueNative>(Api::clEnqueueNativeKernel);
}

}  // namespace clsan
