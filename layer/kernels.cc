// Hooks for creating kernels, setting their arguments and launching them.
#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "absl/strings/str_cat.h"
#include "layer/comparisons.h"
#include "layer/enqueue.h"
#include "layer/hooks.h"
#include "layer/kernel_checks.h"
#include "layer/svm.h"
#include "layer/threads.h"
#include "rules/wording.h"

namespace clsan {
namespace {

Kernel& Register(Call& call, cl_kernel handle, Object* program) {
  const cl_icd_dispatch& driver = call.driver();
  auto [name, count] = call.Unlocked([&] {
    return std::pair(AskText(driver.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME),
                     Ask<cl_uint>(driver.clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS));
  });
  Kernel& kernel =
      call.tracker().objects().Add<Kernel>(Kernel::kKind, handle, call.site(), program);
  kernel.name = std::move(name);
  kernel.arguments.resize(count);
  kernel.creator_thread = ThisThread();
  return kernel;
}

void Create(Call& call) {
  const Ref<Object> program = call.object(0);
  if (call.Forward()) Register(call, call.result<cl_kernel>(), program.get());
}

void CreateAll(Call& call, cl_program, cl_uint capacity, cl_kernel* kernels, cl_uint* count) {
  const Ref<Object> program = call.object(0);
  cl_uint own_count = 0;
  if (kernels != nullptr && count == nullptr) call.Replace(3, count = &own_count);
  if (!call.Forward() || kernels == nullptr) return;
  for (cl_kernel kernel : absl::MakeSpan(kernels, std::min(capacity, *count))) {
    Register(call, kernel, program.get());
  }
}

void Clone(Call& call) {
  const Ref<Kernel> source = call.object<Kernel>(0);
  if (!call.Forward()) return;
  Kernel& clone = Register(call, call.result<cl_kernel>(), source ? source->parent.get() : nullptr);
  if (!source || source->arguments.size() != clone.arguments.size()) return;
  clone.arguments = source->arguments;
  clone.indirect_svm = source->indirect_svm;
  for (Argument& argument : clone.arguments) {
    argument.launched = true;
    argument.displaced = {};
  }
}

// Forwards the call, and records the argument if the driver takes it.
void Set(Call& call, cl_uint index, Argument::Kind kind, absl::Span<const char> value, size_t size,
         const Ref<Object>& object) {
  const Ref<Kernel> kernel = call.object<Kernel>(0);
  if (!call.Forward() || !kernel || index >= kernel->arguments.size()) return;
  kernel->Set(index, kind, value, size, object.get(), call.by(), call.tracker().observer());
}

// A dead buffer's address may since have become memory that the program points to.
[[gnu::noinline, gnu::cold]] Object* DeadInArgument(Call& call, cl_kernel kernel, cl_uint index,
                                                    const void* handle) {
  const auto space = call.Unlocked([&] {
    return Ask<cl_kernel_arg_address_qualifier>(call.driver().clGetKernelArgInfo, kernel, index,
                                                CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  });
  return space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? nullptr : call.Use(Memory::kKind, handle);
}

// A handle cannot be told from a number of its size, but no number is a live handle by chance.
Object* ObjectInArgument(Call& call, cl_kernel kernel, cl_uint index, const void* handle) {
  const Objects& objects = call.tracker().objects();
  Object* memory = objects.Find(Memory::kKind, handle);
  if (memory != nullptr && memory->references > 0) return memory;
  if (Object* sampler = objects.FindAlive(ObjectKind::kSampler, handle)) return sampler;
  if (memory == nullptr || call.object(0) == nullptr) return nullptr;
  return DeadInArgument(call, kernel, index, handle);
}

[[gnu::flatten]] void SetArgument(Call& call, cl_kernel kernel, cl_uint index, size_t size,
                                  const char* value) {
  if (value == nullptr) return Set(call, index, Argument::Kind::kLocal, {}, size, nullptr);
  if (size != sizeof(cl_mem))
    return Set(call, index, Argument::Kind::kBytes, {value, size}, size, nullptr);
  const void* handle;
  std::memcpy(&handle, value, sizeof handle);
  Set(call, index, Argument::Kind::kBytes, {value, size}, size,
      ObjectInArgument(call, kernel, index, handle));
}

void SetSvmArgument(Call& call, cl_kernel, cl_uint index, Word pointer) {
  Set(call, index, Argument::Kind::kSvmPointer,
      {reinterpret_cast<const char*>(&pointer), sizeof pointer}, sizeof pointer,
      UseSvm(call, pointer));
}

void SetExecInfo(Call& call, cl_kernel, cl_kernel_exec_info key, size_t size,
                 const Word* pointers) {
  const Ref<Kernel> kernel = call.object<Kernel>(0);
  const bool lists_blocks =
      key == CL_KERNEL_EXEC_INFO_SVM_PTRS || key == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
  if (!call.Forward() || !kernel || !lists_blocks) return;
  kernel->indirect_svm.clear();
  for (const Word pointer :
       absl::MakeSpan(pointers, pointers == nullptr ? 0 : size / sizeof(Word))) {
    if (Memory* block = UseSvm(call, pointer)) kernel->indirect_svm.emplace_back(block);
  }
}

// A lock around a shared kernel is invisible, so a race on its arguments shows only when the calls
// interleave. Holding back the first few launches lets another thread in, unless it is locked out.
[[gnu::noinline]] void InviteArgumentRace(Call& call, Kernel& kernel) {
  constexpr int kPausesPerKernel = 12;
  constexpr std::chrono::milliseconds kPause(2);
  static int pauses_left = 48;
  static int looks_left = 8;
  if (!kernel.shared && kernel.parameters.empty() && looks_left > 0) {
    // This is its first launch, and the other thread may not have reached OpenCL yet.
    --looks_left;
    kernel.shared = call.Unlocked(HasOtherRunnableProgramThread);
  }
  if (!kernel.shared || pauses_left == 0 || kernel.launches_held_back == kPausesPerKernel) return;
  --pauses_left;
  ++kernel.launches_held_back;
  call.Unlocked([&] { std::this_thread::sleep_for(kPause); });
}

void DescribeArguments(Call& call, const Kernel& kernel, Enqueue& enqueue) {
  for (uint32_t index = 0; index < kernel.arguments.size(); ++index) {
    const Argument& argument = kernel.arguments[index];
    // With system SVM, a block may hold pointers to any memory of the program's.
    if (argument.kind == Argument::Kind::kSvmPointer &&
        (!argument.object || call.layer().has_system_svm)) {
      enqueue.AddAnyHostMemory();
    }
    if (!argument.object) continue;
    if (!argument.object->alive()) {
      call.layer().rules.OnStaleUse(
          {.object = *argument.object, .call = call.site(), .kernel = &kernel, .argument = index});
      call.MarkExplained();
    } else if (Memory* memory = argument.memory()) {
      const Parameter& parameter = kernel.parameters[index];
      const bool forbidden =
          parameter.basis == Basis::kGuess && (memory->flags & CL_MEM_READ_ONLY) != 0;
      const bool writes = parameter.may_write && !forbidden;
      if (writes || parameter.may_read) {
        enqueue.AddWhole(writes ? kWrite : kRead, *memory, parameter.basis, index);
      }
    }
  }
  for (const Ref<Memory>& block : kernel.indirect_svm) {
    const bool read_only = (block->flags & CL_MEM_READ_ONLY) != 0;
    if (block->alive()) enqueue.AddWhole(read_only ? kRead : kWrite, *block, Basis::kGuess);
  }
}

[[gnu::cold]] void BlameLaunch(Call& call, const Kernel& kernel, const Geometry& range) {
  if (call.error() == CL_INVALID_KERNEL_ARGS) {
    for (size_t index = 0; index < kernel.arguments.size(); ++index) {
      if (kernel.arguments[index].kind != Argument::Kind::kUnset) continue;
      call.Blame(absl::StrCat(NameArgument(kernel, index), " of ", Name(kernel), " was never set"));
    }
  }
  if (call.error() != CL_INVALID_WORK_GROUP_SIZE || range.global == nullptr ||
      range.local == nullptr)
    return;
  for (cl_uint i = 0; i < std::min(range.dimensions, 3U); ++i) {
    if (range.local[i] == 0 || range.global[i] % range.local[i] == 0) continue;
    call.Blame(absl::StrCat("local_work_size[", i, "] = ", range.local[i],
                            " does not divide global_work_size[", i, "] = ", range.global[i]));
  }
}

void Launch(Call& call, const Geometry& range) {
  const Ref<Kernel> kernel = call.object<Kernel>(1);
  Enqueue enqueue(call);
  const bool is_real = call.described() == nullptr;
  if (is_real) call.Count(Counter::kLaunches);
  if (!kernel) {
    enqueue.Run();
    return;
  }
  kernel->BeginLaunch(call.by(), call.tracker().observer());
  const bool is_first = kernel->parameters.empty();
  if (is_first || kernel->shared) InviteArgumentRace(call, *kernel);
  if (is_first) PrepareKernel(call, *kernel, enqueue);
  enqueue.description().kernel = kernel.get();
  enqueue.Spans(range);
  if (!range.empty()) DescribeArguments(call, *kernel, enqueue);
  if (!is_real) {
    if (records_launches) NoteIndirectLaunch(call, *kernel);
    enqueue.Run();
    return kernel->EndLaunch(ThisThread());
  }
  enqueue.ClearHostMemory();
  const bool accepted = records_launches ? RecordAndRunKernel(call, *kernel, range, enqueue)
                                         : RunKernel(call, *kernel, range, enqueue);
  if (!accepted) BlameLaunch(call, *kernel, range);
  kernel->EndLaunch(call.by().thread);
}

void LaunchRange(Call& call, cl_command_queue, cl_kernel, cl_uint dimensions, const size_t* offset,
                 const size_t* global, const size_t* local) {
  Launch(call, {dimensions, offset, global, local});
}

void LaunchTask(Call& call) {
  static constexpr size_t kOne = 1;
  Launch(call, {1, nullptr, &kOne, &kOne});
}

}  // namespace

void HookKernels() {
  Hook<Create>(Api::clCreateKernel);
  Hook<CreateAll>(Api::clCreateKernelsInProgram);
  Hook<Clone>(Api::clCloneKernel);
  Hook<SetArgument>(Api::clSetKernelArg);
  Hook<SetSvmArgument>(Api::clSetKernelArgSVMPointer);
  Hook<SetExecInfo>(Api::clSetKernelExecInfo);
  Hook<LaunchRange>(Api::clEnqueueNDRangeKernel);
  Hook<LaunchTask>(Api::clEnqueueTask);
}

}  // namespace clsan
