// Hooks for creating, retaining and releasing objects, and for queues and sub-devices.
#include "layer/objects.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "layer/hooks.h"
#include "layer/process_exit.h"
#include "layer/threads.h"

namespace clsan {
namespace {

// For contexts, programs and samplers, of which only the lifetime matters.
void Create(Call& call) {
  const bool has_context = call.function().types[0] == Type::kContext;
  const Ref<Object> context = has_context ? call.object(0) : nullptr;
  call.Forward();
  const void* handle = call.result<const void*>();
  if (handle == nullptr) return;
  const ObjectKind kind = KindOf(call.function().result);
  Object& object = call.tracker().objects().Add<Object>(kind, handle, call.site(), context.get());
  // Its preparations are over by the time that the program is built.
  if (kind == ObjectKind::kProgram) call.layer().host.watches.StartReporter();
  BeforeExitHandlers<LetDriverRest>();
  if (kind != ObjectKind::kContext) return;
  // With CL_DEVICE_NOT_FOUND, PoCL returns a placeholder that the program may release or not.
  object.adopted = call.error() != CL_SUCCESS;
  if (!object.adopted) NoteDriverOf(handle);
}

// The callback may get the new program before the call returns, perhaps at a dead one's address.
void LinkProgram(Call& call) {
  constexpr int kCallback = 6;
  if (call.argument<Word>(kCallback) != 0) call.tracker().objects().ForgetDead();
  Create(call);
}

void Retain(Call& call) {
  if (Object* object = call.object(0)) call.tracker().objects().Retain(*object, call.site().stack);
}

// The object dies before the driver hears of it: another thread may get its handle at once.
void Release(Call& call) {
  Object* object = call.object(0);
  if (object == nullptr) return;
  if (object->kind == ObjectKind::kQueue) static_cast<Queue*>(object)->Flush();
  call.tracker().objects().Release(*object, call.site());
  if (call.layer().under_shim && object->references == 0)
    call.layer().host.heap.KeepHandle(object->handle);
  if (object->kind == ObjectKind::kMemory)
    call.layer().host.Released(static_cast<Memory&>(*object), call.site());
}

void CreateSubDevices(Call& call, cl_device_id, const void*, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
  const Ref<Object> parent = call.object(0);
  cl_uint own_count = 0;
  if (devices != nullptr && count == nullptr) call.Replace(4, count = &own_count);
  if (!call.Forward() || devices == nullptr) return;
  for (cl_device_id device : absl::MakeSpan(devices, std::min(capacity, *count))) {
    call.tracker().objects().Add<Object>(ObjectKind::kDevice, device, call.site(), parent.get());
  }
}

void SetQueueProperty(Call& call, cl_command_queue, cl_command_queue_properties properties,
                      cl_bool enable) {
  const Ref<Queue> queue = call.object<Queue>(0);
  if (!call.Forward() || !queue || (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0)
    return;
  queue->SetInOrder(enable == CL_FALSE);
}

// A context or queue keeps its sub-devices alive, and queries hand them out again.
void ReleaseDevice(Call& call) {
  Object* device = call.object(0);
  if (device != nullptr && device->references == 1 && device->holders == 0) Objects::Hold(*device);
  Release(call);
}

}  // namespace

Queue* RegisterQueue(Call& call, cl_command_queue handle) {
  const cl_icd_dispatch& driver = call.driver();
  cl_context context;
  cl_device_id device;
  const auto properties = call.Unlocked([&] {
    context = Ask<cl_context>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT);
    device = Ask<cl_device_id>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE);
    while (auto* parent =
               Ask<cl_device_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE)) {
      device = parent;
    }
    return Ask<cl_command_queue_properties>(driver.clGetCommandQueueInfo, handle,
                                            CL_QUEUE_PROPERTIES);
  });
  if (context == nullptr) return nullptr;

  // The default device-side queue comes back from each call that asks for it.
  Objects& objects = call.tracker().objects();
  if (Object* same = objects.FindAlive(Queue::kKind, handle);
      same != nullptr && (properties & CL_QUEUE_ON_DEVICE_DEFAULT) != 0) {
    objects.Retain(*same, call.site().stack);
    return static_cast<Queue*>(same);
  }
  Queue& queue = objects.Add<Queue>(Queue::kKind, handle, call.site(),
                                    objects.Find(ObjectKind::kContext, context));
  queue.in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  queue.device = device;
  std::vector<cl_device_id>& devices = call.layer().devices;
  queue.device_number = std::find(devices.begin(), devices.end(), device) - devices.begin() + 1;
  if (queue.device_number > devices.size()) devices.push_back(device);
  return &queue;
}

void CreateQueue(Call& call) {
  if (call.Forward()) RegisterQueue(call, call.result<cl_command_queue>());
}

void HookObjects() {
  for (int api = 0; api < static_cast<int>(Api::kCount); ++api) {
    Function& function = FunctionOf(static_cast<Api>(api));
    if (absl::StartsWith(function.name, "clRetain")) function.hook = Retain;
    if (absl::StartsWith(function.name, "clRelease")) function.hook = Release;
    if (function.result == Type::kQueue) function.hook = CreateQueue;
    for (const Type type : {Type::kContext, Type::kProgram, Type::kSampler}) {
      if (function.result == type) function.hook = Create;
    }
  }
  Hook<LinkProgram>(Api::clLinkProgram);
  Hook<CreateSubDevices>(Api::clCreateSubDevices, Api::clCreateSubDevicesEXT);
  Hook<ReleaseDevice>(Api::clReleaseDevice, Api::clReleaseDeviceEXT);
  Hook<SetQueueProperty>(Api::clSetCommandQueueProperty);
}

}  // namespace clsan
