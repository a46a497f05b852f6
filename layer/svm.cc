// Hooks for allocating, copying, filling and freeing SVM.
#include "layer/svm.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "layer/callbacks.h"
#include "layer/enqueue.h"
#include "layer/extensions.h"
#include "layer/hooks.h"
#include "layer/waits.h"

namespace clsan {
namespace {

bool HasSystemSvm(const cl_icd_dispatch& driver, cl_context context) {
  std::vector<cl_device_id> devices(
      Ask<cl_uint>(driver.clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
  driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, devices.size() * sizeof(cl_device_id),
                          devices.data(), nullptr);
  return std::any_of(devices.begin(), devices.end(), [&](cl_device_id device) {
    return (Ask<cl_device_svm_capabilities>(driver.clGetDeviceInfo, device,
                                            CL_DEVICE_SVM_CAPABILITIES) &
            CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  });
}

void AllocateBlock(Call& call, cl_svm_mem_flags flags, size_t size) {
  const Ref<Object> parent = call.object(0);
  call.Forward();
  const Word pointer = call.result<Word>();
  if (pointer == 0 || size == 0) return;
  call.layer().has_system_svm |=
      call.Unlocked([&] { return HasSystemSvm(call.driver(), call.argument<cl_context>(0)); });
  Memory& block = call.tracker().objects().Add<Memory>(ObjectKind::kSvm, call.result<void*>(),
                                                       call.site(), parent.get());
  block.type =
      (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 ? MemoryType::kFineSvm : MemoryType::kCoarseSvm;
  block.flags = flags;
  block.extent = {0, size};
  call.tracker().SetBacking(block, {pointer, pointer + size});
  call.layer().host.backings.Add(block);
}

void Allocate(Call& call, cl_context, cl_svm_mem_flags flags, size_t size) {
  AllocateBlock(call, flags, size);
}

// Unified shared memory needs no maps, and so goes by the rules of fine-grained SVM.
template <int kSize>
void AllocateUsm(Call& call) {
  AllocateBlock(call, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER,
                call.argument<size_t>(kSize));
}

// The block that starts at `pointer`, for freeing it. Reports a second free.
Memory* UseBlockStart(Call& call, const void* pointer) {
  Object* block = call.tracker().objects().Find(ObjectKind::kSvm, pointer);
  if (block == nullptr || block->references > 0) return static_cast<Memory*>(block);
  call.layer().rules.OnStaleUse({.object = *block, .call = call.site(), .is_release = true});
  call.MarkExplained();
  return nullptr;
}

void Release(Call& call, Memory& block) {
  call.tracker().objects().Release(block, call.site());
  call.layer().host.Released(block, call.site());
}

// It waits for nothing, and no buffer made from the block may be left.
void Free(Call& call, cl_context, const void* pointer) {
  Memory* block = UseBlockStart(call, pointer);
  if (block == nullptr) return;
  const Access* unfinished = block->history.FindUnfinished(kEverywhere);
  if (unfinished != nullptr || block->holders > 0) {
    call.layer().rules.OnHostFree({.reason = Claim::Reason::kBehindObject,
                                   .command = unfinished != nullptr ? unfinished->command : nullptr,
                                   .memory = block},
                                  {.function = call.function().name,
                                   .stack = call.site().stack,
                                   .allocated = block->created.stack});
  }
  Release(call, *block);
}

void FreeAfterWaiting(Call& call, cl_context, const void* pointer) {
  Memory* block = UseBlockStart(call, pointer);
  if (block == nullptr) return;
  Clock users;
  block->history.FindUnfinished(kEverywhere, [&](const Access& access) {
    access.command->AddTo(users);
    access.command->queue->Flush();
    return false;
  });
  users.Normalize();
  Release(call, *block);
  Wait(call, users, [&] { return call.Forward(); });
}

using FreeFunction = void (*)(cl_command_queue, cl_uint, void**, void*);

struct FreeCallback {
  FreeFunction function;
  void* user_data;
  Ref<Command> command;  // Its queue is held, since the callback is handed it.
};

void RunFreeCallback(cl_command_queue queue, cl_uint count, void** pointers, FreeCallback* state) {
  Layer& layer = Layer::Get();
  std::unique_lock lock(layer.mutex);
  const std::unique_ptr<FreeCallback> callback(state);
  Command& command = *callback->command;
  layer.IfChecking([&] { Conclude(layer, Before(command), command.call.stack); });
  layer.Unlocked([&] {
    const InCallback in_callback;
    callback->function(queue, count, pointers, callback->user_data);
  });
  layer.IfChecking([&] { layer.tracker.objects().Unhold(*command.queue); });
}

// The callback does the freeing itself, through clSVMFree if the pointer is a block's.
void EnqueueCallback(Call& call, FreeFunction function, void* user_data) {
  Enqueue enqueue(call);
  enqueue.AddAnyHostMemory();
  enqueue.Submit();
  if (!enqueue.command()) return;
  Queue& queue = *enqueue.command()->queue;
  auto* callback = new FreeCallback{function, user_data, enqueue.command()};
  Objects::Hold(queue);
  call.Replace(3, RunFreeCallback);
  call.Replace(4, callback);
  if (enqueue.Run()) return;
  delete callback;
  call.tracker().objects().Unhold(queue);
}

void EnqueueFree(Call& call, cl_command_queue, cl_uint count, const void* const* pointers,
                 FreeFunction function, void* user_data) {
  if (function != nullptr) return EnqueueCallback(call, function, user_data);
  Enqueue enqueue(call);
  std::vector<Ref<Memory>> blocks;
  for (const void* pointer : absl::MakeSpan(pointers, pointers == nullptr ? 0 : count)) {
    Memory* block = UseBlockStart(call, pointer);
    if (block == nullptr) continue;
    enqueue.AddWhole(kWrite, *block, Basis::kExact);
    blocks.emplace_back(block);
  }
  enqueue.Submit();
  // The addresses may be handed out again before the call returns.
  for (const Ref<Memory>& block : blocks) Release(call, *block);
  enqueue.Run();
}

// Reports bytes that start in a block and run past its end, which few drivers check.
bool Overruns(Call& call, Word pointer, size_t size) {
  const Memory* block = call.tracker().FindBacked({pointer, pointer + 1});
  if (block == nullptr || !block->IsSvm() || size <= block->backing.end - pointer) return false;
  call.layer().rules.OnHostOverrun({.call = call.site(),
                                    .needed = {pointer, pointer + size},
                                    .available = block->backing,
                                    .limit = HostOverrun::Limit::kSvmBlock,
                                    .allocated = block->created.stack});
  call.MarkExplained();
  return true;
}

void Copy(Call& call, cl_command_queue, cl_bool blocking, Word to, Word from, size_t size) {
  Enqueue enqueue(call);
  enqueue.Blocks(blocking);
  if (!Overruns(call, from, size)) enqueue.AddPointer(kRead, 3, Region::Run(0, size));
  if (!Overruns(call, to, size)) enqueue.AddPointer(kWrite, 2, Region::Run(0, size));
  enqueue.Run();
}

void Fill(Call& call, cl_command_queue, Word pointer, const void*, size_t, size_t size) {
  Enqueue enqueue(call);
  if (Memory* block = UseSvm(call, pointer); block == nullptr) {
    enqueue.AddAnyHostMemory();
  } else if (!Overruns(call, pointer, size)) {
    enqueue.Add(kWrite, block, Region::Run(pointer - block->backing.begin, size));
  }
  enqueue.Run();
}

void SetBytes(Call& call, cl_command_queue queue, Word pointer, cl_int, size_t size) {
  Fill(call, queue, pointer, nullptr, 0, size);
}

void Hint(Call& call) { Enqueue(call).Run(); }

void Migrate(Call& call, cl_command_queue, cl_uint count, const Word* pointers, const size_t* sizes,
             cl_mem_migration_flags flags) {
  Enqueue enqueue(call);
  const Mode mode = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0 ? kWrite : kRead;
  for (cl_uint i = 0; pointers != nullptr && i < count; ++i) {
    Memory* block = UseSvm(call, pointers[i]);
    if (block == nullptr) continue;
    const bool whole = sizes == nullptr || sizes[i] == 0;
    enqueue.Add(mode, block,
                whole ? block->extent : Region::Run(pointers[i] - block->backing.begin, sizes[i]));
  }
  enqueue.Run();
}

}  // namespace

Memory* UseSvm(Call& call, Word pointer) {
  if (pointer == 0) return nullptr;
  Memory* block = call.tracker().FindBacked({pointer, pointer + 1});
  if (block != nullptr) return block->IsSvm() ? block : nullptr;
  if (call.layer().has_system_svm) return nullptr;  // The address may have been reused by malloc.
  if (call.tracker().FindBacked({pointer - 1, pointer}) != nullptr) return nullptr;  // Its end.
  const Object* freed =
      call.tracker().objects().FindDead(ObjectKind::kSvm, [&](const Object& dead) {
        return static_cast<const Memory&>(dead).backing.Contains(pointer);
      });
  if (freed != nullptr) {
    call.layer().rules.OnStaleUse({.object = *freed, .call = call.site()});
    call.MarkExplained();
  }
  return nullptr;
}

std::vector<Function> UsmFunctions() {
  using OnDevice = void*(cl_context, cl_device_id, const void*, size_t, cl_uint, cl_int*);
  using RangeHint =
      cl_int(cl_command_queue, const void*, size_t, cl_ulong, cl_uint, const cl_event*, cl_event*);
  constexpr char kOnDevice[] = "context device properties size alignment errcode_ret";
  constexpr char kRangeHint[] =
      "command_queue ptr size flags num_events_in_wait_list event_wait_list event";
  return {
      Extension<void*(cl_context, const void*, size_t, cl_uint, cl_int*), AllocateUsm<2>>(
          "clHostMemAllocINTEL", "context properties size alignment errcode_ret"),
      Extension<OnDevice, AllocateUsm<3>>("clDeviceMemAllocINTEL", kOnDevice),
      Extension<OnDevice, AllocateUsm<3>>("clSharedMemAllocINTEL", kOnDevice),
      Extension<cl_int(cl_context, void*), Free>("clMemFreeINTEL", "context ptr"),
      Extension<cl_int(cl_context, void*), FreeAfterWaiting>("clMemBlockingFreeINTEL",
                                                             "context ptr"),
      Extension<cl_int(cl_command_queue, void*, cl_int, size_t, cl_uint, const cl_event*,
                       cl_event*),
                SetBytes>(
          "clEnqueueMemsetINTEL",
          "command_queue dst_ptr value size num_events_in_wait_list event_wait_list event"),
      Extension<RangeHint, Hint>("clEnqueueMigrateMemINTEL", kRangeHint),
      Extension<RangeHint, Hint>("clEnqueueMemAdviseINTEL", kRangeHint),
      ExtensionLike(Api::clEnqueueSVMMemcpy, "clEnqueueMemcpyINTEL"),
      ExtensionLike(Api::clEnqueueSVMMemFill, "clEnqueueMemFillINTEL"),
      ExtensionLike(Api::clSetKernelArgSVMPointer, "clSetKernelArgMemPointerINTEL"),
  };
}

void HookSvm() {
  Hook<Allocate>(Api::clSVMAlloc);
  Hook<Free>(Api::clSVMFree);
  Hook<EnqueueFree>(Api::clEnqueueSVMFree);
  Hook<Copy>(Api::clEnqueueSVMMemcpy);
  Hook<Fill>(Api::clEnqueueSVMMemFill);
  Hook<Migrate>(Api::clEnqueueSVMMigrateMem);
}

}  // namespace clsan
