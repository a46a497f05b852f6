#include "layer/kernel_checks.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "layer/hooks.h"
#include "layer/process_exit.h"
#include "layer/programs.h"
#include "rules/wording.h"

namespace clsan {
namespace {

// How long the results of a finished kernel may take to reach the host.
constexpr std::chrono::milliseconds kPatience(50);
constexpr std::chrono::milliseconds kPatienceAtExit(5000);
constexpr std::chrono::milliseconds kHasteAtExit(200);

// What the driver tells of a parameter, which is nothing unless the program was built to keep it.
Parameter AskParameter(const cl_icd_dispatch& driver, cl_kernel kernel, cl_uint index) {
  const auto query = driver.clGetKernelArgInfo;
  const auto access =
      Ask<cl_kernel_arg_access_qualifier>(query, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  const auto type =
      Ask<cl_kernel_arg_type_qualifier>(query, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  return {.name = AskText(query, kernel, index, CL_KERNEL_ARG_NAME),
          .may_read = access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
          .may_write =
              access != CL_KERNEL_ARG_ACCESS_READ_ONLY && (type & CL_KERNEL_ARG_TYPE_CONST) == 0};
}

Parameter FromSource(const kernels::Plan& plan, const kernels::Parameter& parameter) {
  if (parameter.object < 0) return {.name = parameter.name};
  const kernels::Object& object = plan.objects[parameter.object];
  const bool atomic = std::ranges::any_of(plan.hooks, [&](const kernels::Hook& hook) {
    return IsAtomic(hook.action) && std::ranges::count(hook.objects, parameter.object) > 0;
  });
  return {parameter.name, object.read, object.written, Basis::kSource, atomic};
}

// The checks for the kernel on the device of the call's queue, or null. Call it unlocked.
std::shared_ptr<kernels::CheckedKernel> ChecksFor(Call& call,
                                                  std::shared_ptr<kernels::Program>& program,
                                                  const std::string& name) {
  const std::shared_ptr<kernels::Program> taken = std::move(program);
  if (taken == nullptr || call.object(0) == nullptr) return nullptr;
  auto* device = Ask<cl_device_id>(call.driver().clGetCommandQueueInfo,
                                   call.argument<cl_command_queue>(0), CL_QUEUE_DEVICE);
  return device != nullptr ? taken->KernelFor(device, name) : nullptr;
}

// What clSetKernelExecInfo has been told, by kernel number. Guarded by the layer's lock.
absl::flat_hash_map<uint64_t, std::vector<kernels::ExecInfo>>& ExecInfos() {
  static auto* const infos = new absl::flat_hash_map<uint64_t, std::vector<kernels::ExecInfo>>;
  return *infos;
}

const Object* LiveKernel(Call& call, const void* handle) {
  return call.tracker().objects().FindAlive(Kernel::kKind, handle);
}

void SetExecInfo(Call& call, cl_kernel handle, cl_kernel_exec_info name, size_t size,
                 const char* value) {
  const Object* kernel = LiveKernel(call, handle);
  if (kernel == nullptr || call.error() != CL_SUCCESS || value == nullptr) return;
  std::vector<kernels::ExecInfo>& infos = ExecInfos()[kernel->number];
  std::erase_if(infos, [&](const kernels::ExecInfo& info) { return info.name == name; });
  infos.push_back({name, std::string(value, size)});
}

void CloneExecInfo(Call& call, cl_kernel handle) {
  const Object* source = LiveKernel(call, handle);
  const Object* clone = LiveKernel(call, call.result<cl_kernel>());
  if (source == nullptr || clone == nullptr || !ExecInfos().contains(source->number)) return;
  std::vector<kernels::ExecInfo> infos = ExecInfos()[source->number];
  ExecInfos()[clone->number] = std::move(infos);
}

void ForgetExecInfo(Call& call) {
  const Object* kernel = call.object(0);
  if (kernel != nullptr && !kernel->alive()) ExecInfos().erase(kernel->number);
}

kernels::Argument Describe(const Argument& argument, const Parameter& parameter) {
  using Kind = kernels::Argument::Kind;
  const char* value = argument.bytes.data();
  kernels::Argument described = {.kind = argument.kind == Argument::Kind::kBytes ? Kind::kBytes
                                         : argument.kind == Argument::Kind::kLocal
                                             ? Kind::kLocal
                                             : Kind::kSvmPointer,
                                 .bytes = {value, value + argument.bytes.size()},
                                 .size = argument.size};
  Memory* memory = argument.memory();
  if (memory == nullptr || memory->type == MemoryType::kOpaque) return described;
  described.storage = {.root = &memory->Root(),
                       .offset = memory->extent.begin,
                       .size = memory->extent.size(),
                       .flags = memory->flags,
                       .kind = KindOf(*memory).data(),
                       .number = memory->number,
                       .created = memory->created.stack};
  if (parameter.may_read) {
    const uint64_t start = memory->extent.begin;
    for (const Range run : memory->Root().unwritten.Within(memory->extent)) {
      described.storage.unset.push_back({run.begin - start, run.end - start});
    }
  }
  if (described.kind == Kind::kSvmPointer) {
    Word pointer = 0;
    std::memcpy(&pointer, argument.bytes.data(), sizeof pointer);
    described.storage.before = pointer - memory->backing.begin;
  }
  return described;
}

}  // namespace

std::optional<kernels::Launch> DescribeLaunch(Call& call, const Kernel& kernel,
                                              const Geometry& range) {
  const Function& function = call.function();
  kernels::Launch launch = {.queue = call.argument<cl_command_queue>(0),
                            .geometry = {.dimensions = range.dimensions},
                            .wait_list = call.wait_list(),
                            .event = call.argument<cl_event*>(function.event_out),
                            .stack = call.site().stack};
  const bool has_wait_list = call.argument<Word>(function.wait_list) != 0;
  if (range.dimensions < 1 || range.dimensions > 3 || range.global == nullptr ||
      has_wait_list != (call.argument<cl_uint>(function.wait_list - 1) != 0)) {
    return std::nullopt;
  }
  kernels::Geometry& geometry = launch.geometry;
  std::copy_n(range.global, range.dimensions, geometry.global.begin());
  if (range.offset != nullptr) std::copy_n(range.offset, range.dimensions, geometry.offset.begin());
  if (range.local != nullptr) {
    geometry.local = {1, 1, 1};
    std::copy_n(range.local, range.dimensions, geometry.local.begin());
  }
  if (geometry.Items() == 0 || (range.local != nullptr && geometry.GroupSize() == 0))
    return std::nullopt;

  launch.arguments.reserve(kernel.arguments.size());
  for (const Argument& argument : kernel.arguments) {
    if (argument.kind == Argument::Kind::kUnset || (argument.object && !argument.object->alive())) {
      return std::nullopt;
    }
    launch.arguments.push_back(Describe(argument, kernel.parameters[launch.arguments.size()]));
  }
  if (const auto it = ExecInfos().find(kernel.number); it != ExecInfos().end()) {
    launch.exec_info = it->second;
  }
  return launch;
}

namespace {

uint64_t ShapeOf(const Kernel& kernel, const kernels::Launch& launch) {
  const kernels::Geometry& geometry = launch.geometry;
  uint64_t shape = absl::HashOf(kernel.number, geometry.offset, geometry.global);
  for (const kernels::Argument& argument : launch.arguments)
    shape = absl::HashOf(shape, argument.bytes);
  return shape;
}

// Returns what hands the footprints to the tracker. It must be called exactly once, unlocked.
auto FootprintsTo(const Ref<Command>& command) {
  // A Ref may only be copied or destroyed under the lock.
  return [held = new Ref<Command>(command)](const kernels::Footprints& measured) {
    std::vector<Footprint> footprints;
    footprints.reserve(measured.size());
    for (const kernels::Footprint& footprint : measured) {
      footprints.push_back({{footprint.read.begin, footprint.read.end},
                            {footprint.written.begin, footprint.written.end},
                            footprint.measured});
    }
    Layer& layer = Layer::Get();
    const std::lock_guard lock(layer.mutex);
    if (layer.checking) layer.tracker.SetFootprints(**held, std::move(footprints));
    delete held;
  };
}

bool HasUnsetUserEvent() {
  Layer& layer = Layer::Get();
  const std::lock_guard lock(layer.mutex);
  bool found = false;
  layer.tracker.objects().ForEachAlive(Event::kKind, [&](const Object& object) {
    const auto& command = static_cast<const Event&>(object).command;
    found |= command && command->position.chain && command->position.chain->IsClosedGate();
  });
  return found;
}

// Gives the launches that are left some time to finish. Does it once.
void CollectLast(std::chrono::milliseconds patience) {
  static std::atomic<bool> done = false;
  if (done.exchange(true)) return;
  kernels::ResultCollector& results = KernelServices().results;
  results.CloseAll();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  results.Collect(kPatienceAtExit);
  while (results.has_closed() && std::chrono::steady_clock::now() < deadline) {
    usleep(1000);
    results.Collect(kPatience);
  }
  if (results.has_closed()) {
    Layer::Get().reporter.Unchecked("some launches",
                                    "they were unfinished when the program exited");
  }
}

pid_t collecting_process = 0;

void CollectEarly() {
  if (getpid() != collecting_process) return;
  CollectLast(HasUnsetUserEvent() ? kHasteAtExit : kPatienceAtExit);
}

// Best while a driver that is still compiling a twin is whole. Failing that, the handler is
// registered after the driver has started, so that it runs before the driver's own.
void CollectAtExit() {
  static const pid_t process = collecting_process = getpid();
  BeforeExitHandlers<CollectEarly>();
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (getpid() == process) CollectLast(kHasteAtExit);
  });
}

void Collect(Call& call) {
  kernels::ResultCollector& results = KernelServices().results;
  if (results.has_closed()) call.Unlocked([&] { results.Collect(kPatience); });
}

// The call may tell the program that launches are complete, or hold up their queue, so the read of
// their results has to be in the queue first.
void CloseBatchesAndRun(Call& call, void (*hook)(Call&)) {
  const Function& function = call.function();
  const bool is_free_launch = function.types[1] == Type::kKernel && call.wait_list().empty();
  if (is_free_launch || call.described() != nullptr) return hook(call);
  std::array<Ref<Object>, kMaxParameters> held;
  for (int i = 0; i < function.arity; ++i) {
    if (IsHandle(function.types[i])) held[i] = call.object(i);
  }
  auto* queue = function.types[0] == Type::kQueue ? call.argument<cl_command_queue>(0) : nullptr;
  call.Unlocked([&] { KernelServices().results.CloseObservable(queue); });
  if (hook != nullptr) hook(call);
}

template <Api kApi>
void CloseBatchesBefore() {
  Function& function = FunctionOf(kApi);
  if (function.types[0] != Type::kQueue && kApi != Api::clWaitForEvents &&
      kApi != Api::clGetEventInfo && kApi != Api::clSetEventCallback) {
    return;
  }
  static void (*const previous)(Call&) = function.hook;
  function.hook = [](Call& call) {
    if (KernelServices().results.has_open()) return CloseBatchesAndRun(call, previous);
    if (previous != nullptr) previous(call);
  };
}

void HideTwins(Call& call, cl_context context, cl_context_info key, size_t, cl_uint* count) {
  if (key != CL_CONTEXT_REFERENCE_COUNT || count == nullptr) return;
  Collect(call);
  if (!call.Forward()) return;
  *count -=
      std::min(*count - 1, call.Unlocked([&] { return KernelServices().ReferencesTo(context); }));
}

template <Api... kApis>
void CollectAfter() {
  (HookAfter<kApis, Collect>(), ...);
}

}  // namespace

void PrepareKernel(Call& call, Kernel& kernel, Enqueue&) {
  const size_t count = kernel.arguments.size();
  if (kernel.parameters.size() >= count) return;
  std::shared_ptr<kernels::Program> program = ProgramOf(kernel.parent.get());
  kernel.parameters = call.Unlocked([&] {
    const auto checks = ChecksFor(call, program, kernel.name);
    const bool analysed = checks != nullptr && checks->plan().parameters.size() == count;
    std::vector<Parameter> parameters;
    parameters.reserve(count);
    for (cl_uint index = 0; index < count; ++index) {
      parameters.push_back(analysed
                               ? FromSource(checks->plan(), checks->plan().parameters[index])
                               : AskParameter(call.driver(), call.argument<cl_kernel>(1), index));
    }
    return parameters;
  });
}

bool RunKernel(Call& call, Kernel& kernel, const Geometry& range, Enqueue& enqueue,
               std::shared_ptr<kernels::Hazards> hazards) {
  if (call.layer().reporter.options().level == Level::kHost) return enqueue.Run();
  std::optional<kernels::Launch> launch = DescribeLaunch(call, kernel, range);
  if (!launch || enqueue.description().queue == nullptr) return enqueue.Run();

  enqueue.description().awaits_footprints = true;
  enqueue.description().shape = ShapeOf(kernel, *launch);
  enqueue.Submit();
  // Later calls may yet write the bytes for a launch that is held back, and so may unknown ones.
  if (enqueue.command()->after.ClosedGate() != nullptr || !call.layer().rules.TrustsOrdering()) {
    for (kernels::Argument& argument : launch->arguments) argument.storage.unset.clear();
  }
  launch->hazards = std::move(hazards);
  launch->enqueued = call.forwarded_flag();
  launch->on_footprints = FootprintsTo(enqueue.command());
  std::shared_ptr<kernels::Program> program = ProgramOf(kernel.parent.get());
  const bool replaced = call.Unlocked([&] {
    const auto checks = ChecksFor(call, program, kernel.name);
    cl_command_queue observed = launch->event != nullptr ? launch->queue : nullptr;
    if (checks == nullptr) {
      call.layer().reporter.Unchecked("kernel " + kernel.name,
                                      "clsan did not see its program made");
      launch->on_footprints({});
    } else if (checks->Enqueue(*std::move(launch))) {
      CollectAtExit();
      return true;
    }
    KernelServices().results.CloseObservable(observed);
    return false;
  });
  return replaced ? enqueue.Run([] { return ToWord(CL_SUCCESS); }) : enqueue.Run();
}

void HookKernelChecks() {
  if (Layer::Get().reporter.options().level == Level::kHost) return;
  HookAfter<Api::clSetKernelExecInfo, SetExecInfo>();
  HookAfter<Api::clCloneKernel, CloneExecInfo>();
  HookAfter<Api::clReleaseKernel, ForgetExecInfo>();
  HookAfter<Api::clGetContextInfo, HideTwins>();
#define CLSAN_FUNCTION(name, parameters) CloseBatchesBefore<Api::name>();
#include "layer/functions.inc"
#undef CLSAN_FUNCTION
  // The calls by which a program learns that a launch is complete.
  CollectAfter<Api::clFinish, Api::clWaitForEvents, Api::clGetEventInfo, Api::clEnqueueReadBuffer,
               Api::clEnqueueReadBufferRect, Api::clEnqueueReadImage, Api::clEnqueueMapBuffer,
               Api::clEnqueueMapImage, Api::clEnqueueSVMMap, Api::clEnqueueSVMMemcpy,
               Api::clReleaseContext>();
}

}  // namespace clsan
