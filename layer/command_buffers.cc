// Hooks for cl_khr_command_buffer. Recording accesses nothing: each enqueue is one command that
// makes all the recorded accesses.
#include <algorithm>
#include <cstring>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "layer/enqueue.h"
#include "layer/extensions.h"

namespace clsan {
namespace {

using Handle = const void*;

// Each recorded command is compared with this many accesses before it.
constexpr size_t kAccessesCompared = 256;

struct CommandBuffer : Counted {
  uint32_t references = 1;
  Ref<Queue> queue;
  bool takes_properties = false;  // From revision 0.9.5 on, every recording function does.
  bool launches = false;

  Ref<Queue> order = Ref<Queue>::Make();  // Stands in for the queue while recording.
  absl::flat_hash_map<cl_uint, Ref<const Command>> sync_points;
  std::vector<Access> accesses;
};

// Guarded by the layer's lock.
absl::flat_hash_map<Handle, Ref<CommandBuffer>>& Buffers() {
  static auto& buffers = *new absl::flat_hash_map<Handle, Ref<CommandBuffer>>;
  return buffers;
}

Ref<CommandBuffer> Find(Handle handle) {
  const auto found = Buffers().find(handle);
  return found == Buffers().end() ? nullptr : found->second;
}

// A command buffer keeps the objects of its copies and fills alive, but no argument and no SVM.
bool IsRetained(const Access& access) { return !access.command->kernel && !access.memory->IsSvm(); }

void GiveUpOn(Call& call, const char* why) {
  call.layer().reporter.Unchecked("a command buffer", why);
  LoseSight(call);
}

cl_version RevisionOn(const cl_icd_dispatch& driver, cl_command_queue queue) {
  auto* device = Ask<cl_device_id>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  size_t size = 0;
  driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, nullptr, &size);
  std::vector<cl_name_version> extensions(size / sizeof(cl_name_version));
  driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, size, extensions.data(),
                         nullptr);
  for (const cl_name_version& extension : extensions) {
    if (std::strcmp(extension.name, "cl_khr_command_buffer") == 0) return extension.version;
  }
  return 0;
}

void Create(Call& call, cl_uint count, const cl_command_queue* queues) {
  if (!call.Forward()) return;
  const cl_version revision = call.Unlocked([&] { return RevisionOn(call.driver(), queues[0]); });
  Buffers().erase(call.result<Handle>());
  auto* queue = static_cast<Queue*>(call.Use(Queue::kKind, queues[0]));
  if (count != 1 || queue == nullptr || revision == 0) return;
  const auto buffer = Ref<CommandBuffer>::Make();
  buffer->queue = queue;
  buffer->takes_properties = revision >= CL_MAKE_VERSION(0, 9, 5);
  Queue& order = *buffer->order;
  order.kind = Queue::kKind;
  order.number = queue->number;
  order.device_number = queue->device_number;
  order.in_order = queue->in_order;
  Objects::Hold(*queue);
  Buffers()[call.result<Handle>()] = buffer;
}

void Retain(Call&, Handle handle) {
  if (const Ref<CommandBuffer> buffer = Find(handle)) ++buffer->references;
}

void Release(Call& call, Handle handle) {
  const Ref<CommandBuffer> buffer = Find(handle);
  if (!buffer || --buffer->references > 0) return;
  Buffers().erase(handle);
  call.tracker().objects().Unhold(*buffer->queue);
  for (const Access& access : buffer->accesses) {
    if (!IsRetained(access)) continue;
    call.tracker().objects().Unhold(*access.memory);
    call.layer().host.Released(*access.memory, call.site());
  }
}

void Append(Call& call, CommandBuffer& buffer, Description& recorded, const cl_uint* sync_point) {
  const auto command = Ref<Command>::Make();
  command->number = buffer.order->trunk->tip + 1;
  command->call = call.site();
  command->kernel = recorded.kernel;
  buffer.order->Append(*command, recorded.ordering, recorded.waits);
  if (sync_point != nullptr) buffer.sync_points[*sync_point] = command.get();
  buffer.launches |= recorded.kernel != nullptr;

  for (Access& access : recorded.accesses) {
    if (access.memory->type == MemoryType::kHost || !access.memory->alive()) continue;
    access.command = command.get();
    if (!buffer.order->in_order) {
      for (const Access& earlier : absl::MakeSpan(buffer.accesses)
                                       .last(std::min(buffer.accesses.size(), kAccessesCompared))) {
        if (earlier.command != access.command) call.tracker().Compare(earlier, access);
      }
    }
    if (IsRetained(access)) Objects::Hold(*access.memory);
    buffer.accesses.push_back(access);
  }
}

// A recording function takes the buffer, a queue and perhaps properties; then the operands of the
// core function `kCore`; then a list of sync points and the place for a new one.
template <Api kCore>
void Record(Call& call, Handle handle) {
  const Ref<CommandBuffer> buffer = Find(handle);
  if (!call.Forward() || !buffer) return;
  const Function& core = FunctionOf(kCore);
  int from = buffer->takes_properties || kCore == Api::clEnqueueNDRangeKernel ? 3 : 2;
  std::array<Word, kMaxParameters> arguments = {ToWord(buffer->queue->handle)};
  for (int to = kCore == Api::clEnqueueSVMMemcpy ? 2 : 1; to < core.wait_list - 1; ++to) {
    arguments[to] = call.argument<Word>(from++);
  }
  Description recorded = call.Describe(core, arguments.data());
  if (std::ranges::any_of(recorded.accesses, [](const Access& access) {
        return access.memory->type == MemoryType::kHost;
      })) {
    GiveUpOn(call, "it copies from or to the program's own memory");
  }

  const auto* waits = call.argument<const cl_uint*>(from + 1);
  for (const cl_uint point :
       absl::MakeSpan(waits, waits == nullptr ? 0 : call.argument<cl_uint>(from))) {
    const auto awaited = buffer->sync_points.find(point);
    if (awaited != buffer->sync_points.end()) recorded.waits.push_back(awaited->second.get());
  }
  Append(call, *buffer, recorded, call.argument<const cl_uint*>(from + 2));
}

void Update(Call& call, Handle handle) {
  GiveUpOn(call, "its commands were updated");
  if (const Ref<CommandBuffer> buffer = Find(handle)) {
    std::erase_if(buffer->accesses,
                  [](const Access& access) { return static_cast<bool>(access.command->kernel); });
  }
}

void Run(Call& call, cl_uint count, const cl_command_queue* queues, Handle handle) {
  const Ref<CommandBuffer> buffer = Find(handle);
  if (!buffer || (count == 0) != (queues == nullptr)) {
    return GiveUpOn(call, "it has several queues, or was made by an unknown function");
  }
  Enqueue enqueue(
      call, count > 0 ? queues[0] : FromWord<cl_command_queue>(ToWord(buffer->queue->handle)));
  enqueue.description().is_batch = true;
  for (const Access& access : buffer->accesses) {
    if (access.memory->alive()) {
      enqueue.description().accesses.push_back(access);
    } else {
      call.layer().rules.OnStaleUse({.object = *access.memory, .call = call.site()});
    }
  }
  if (buffer->launches)
    call.layer().reporter.Unchecked("kernels in a command buffer", "they run as recorded");
  enqueue.AddAnyHostMemory();
  enqueue.Run();
}

template <Api kCore>
Function Recorder(const char* name) {
  Function function =
      Extension<std::remove_pointer_t<AnyFunction>, Record<kCore>>(name, "command_buffer");
  function.result = Type::kInt;
  return function;
}

}  // namespace

std::vector<Function> CommandBufferFunctions() {
  return {
      Extension<Handle(cl_uint, const cl_command_queue*, const void*, cl_int*), Create>(
          "clCreateCommandBufferKHR", "num_queues queues properties errcode_ret"),
      Extension<cl_int(Handle), Retain>("clRetainCommandBufferKHR", "command_buffer"),
      Extension<cl_int(Handle), Release>("clReleaseCommandBufferKHR", "command_buffer"),
      Signature<cl_int (*)(Handle)>::Describe("clFinalizeCommandBufferKHR", "command_buffer"),
      Extension<std::remove_pointer_t<AnyFunction>, Update>("clUpdateMutableCommandsKHR", ""),
      Extension<cl_int(cl_uint, const cl_command_queue*, Handle, cl_uint, const cl_event*,
                       cl_event*),
                Run>(
          "clEnqueueCommandBufferKHR",
          "num_queues queues command_buffer num_events_in_wait_list event_wait_list event"),
      Recorder<Api::clEnqueueBarrierWithWaitList>("clCommandBarrierWithWaitListKHR"),
      Recorder<Api::clEnqueueCopyBuffer>("clCommandCopyBufferKHR"),
      Recorder<Api::clEnqueueCopyBufferRect>("clCommandCopyBufferRectKHR"),
      Recorder<Api::clEnqueueCopyBufferToImage>("clCommandCopyBufferToImageKHR"),
      Recorder<Api::clEnqueueCopyImage>("clCommandCopyImageKHR"),
      Recorder<Api::clEnqueueCopyImageToBuffer>("clCommandCopyImageToBufferKHR"),
      Recorder<Api::clEnqueueFillBuffer>("clCommandFillBufferKHR"),
      Recorder<Api::clEnqueueFillImage>("clCommandFillImageKHR"),
      Recorder<Api::clEnqueueNDRangeKernel>("clCommandNDRangeKernelKHR"),
      Recorder<Api::clEnqueueSVMMemcpy>("clCommandSVMMemcpyKHR"),
      Recorder<Api::clEnqueueSVMMemFill>("clCommandSVMMemFillKHR"),
  };
}

}  // namespace clsan
