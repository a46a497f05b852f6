#include "compare/runner.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compare/build_text.h"
#include "support/ask.h"

namespace clsan::compare {
namespace {

using kernels::Owned;

constexpr size_t kMaxPrograms = 64;

template <typename Handle, typename Query, typename... Keys>
std::vector<Handle> List(Query query, Keys... keys) {
  cl_uint count = 0;
  if (query(keys..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> handles(count);
  query(keys..., count, handles.data(), nullptr);
  return handles;
}

absl::Status Refused(const DeviceInfo& device, absl::string_view what, cl_int error) {
  return absl::UnavailableError(
      absl::StrCat(device.name, " refused ", what, " with error ", error));
}

}  // namespace

DeviceInfo DeviceInfo::Of(const cl_icd_dispatch& driver, cl_device_id device) {
  const auto query = driver.clGetDeviceInfo;
  return {.name = AskText(query, device, CL_DEVICE_NAME),
          .version = AskText(query, device, CL_DEVICE_VERSION),
          .driver = AskText(query, device, CL_DRIVER_VERSION),
          .platform =
              AskText(driver.clGetPlatformInfo,
                      Ask<cl_platform_id>(query, device, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME)};
}

absl::StatusOr<std::vector<cl_device_id>> FindDevices(const cl_icd_dispatch& driver,
                                                      const std::string& wanted) {
  std::vector<cl_device_id> found;
  std::string all;
  const auto platforms = List<cl_platform_id>(driver.clGetPlatformIDs);
  for (size_t i = 0; i < platforms.size(); ++i) {
    const auto devices =
        List<cl_device_id>(driver.clGetDeviceIDs, platforms[i], CL_DEVICE_TYPE_ALL);
    for (size_t j = 0; j < devices.size(); ++j) {
      const DeviceInfo info = DeviceInfo::Of(driver, devices[j]);
      const std::string indices = absl::StrCat(i, ":", j);
      const std::string name = absl::StrCat(info.name, " (", info.platform, ")");
      // The version is where PoCL calls itself that.
      const std::string names = absl::AsciiStrToLower(absl::StrCat(name, " ", info.version));
      if (wanted == indices || absl::StrContains(names, absl::AsciiStrToLower(wanted))) {
        found.push_back(devices[j]);
      }
      absl::StrAppend(&all, all.empty() ? "; there is " : ", ", indices, " ", name);
    }
  }
  if (!found.empty()) return found;
  return absl::NotFoundError(absl::StrCat("no device matches '", wanted, "'", all));
}

cl_int EnqueueRead(const cl_icd_dispatch& driver, cl_command_queue queue, cl_mem object,
                   const Memory& memory, char* to, absl::Span<const cl_event> waits,
                   cl_event* event) {
  const cl_bool blocking = event == nullptr ? CL_TRUE : CL_FALSE;
  const cl_event* list = waits.empty() ? nullptr : waits.data();
  if (!memory.image) {
    return driver.clEnqueueReadBuffer(queue, object, blocking, 0, memory.size, to, waits.size(),
                                      list, event);
  }
  const size_t origin[3] = {};
  return driver.clEnqueueReadImage(queue, object, blocking, origin, memory.image->Region().data(),
                                   0, 0, to, waits.size(), list, event);
}

absl::Status Runner::Open() {
  if (queue_) return absl::OkStatus();
  const auto platform =
      Ask<cl_context_properties>(driver_.clGetDeviceInfo, device_, CL_DEVICE_PLATFORM);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, platform, 0};
  cl_int error = CL_SUCCESS;
  context_ = {driver_.clCreateContext(properties, 1, &device_, nullptr, nullptr, &error),
              {driver_.clReleaseContext}};
  if (!context_) return Refused(info_, "a context", error);
  queue_ = {driver_.clCreateCommandQueue(context_.get(), device_, 0, &error),
            {driver_.clReleaseCommandQueue}};
  return queue_ ? absl::OkStatus() : Refused(info_, "a queue", error);
}

absl::StatusOr<cl_program> Runner::Build(const Recording& recording, Rounding rounding) {
  std::pair key(recording.source, recording.options);
  auto& [source, options] = key;
  if (!absl::StrContains(info_.platform, "NVIDIA")) options = PortableOptions(options);
  if (rounding == Rounding::kStrict) {
    const auto abilities =
        Ask<cl_device_fp_config>(driver_.clGetDeviceInfo, device_, CL_DEVICE_SINGLE_FP_CONFIG);
    key = {StrictSource(source), StrictOptions(options)};
    if ((abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
      options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
  }
  if (!programs_.contains(key)) {
    if (programs_.size() == kMaxPrograms) programs_.clear();
    programs_[key] = kernels::BuildProgram(driver_, context_.get(), device_, source, options);
  }
  const auto& program = programs_[key];
  if (program.ok()) return program->get();
  return absl::UnavailableError(
      absl::StrCat(info_.name, " cannot build it: ", program.status().message()));
}

Owned<cl_mem> Runner::Create(const Memory& memory, const std::string& bytes, cl_int* error) {
  void* contents = const_cast<char*>(bytes.data());
  if (!memory.image) {
    return {driver_.clCreateBuffer(context_.get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                   memory.size, contents, error),
            {driver_.clReleaseMemObject}};
  }
  const Image& image = *memory.image;
  const cl_image_format format = {image.order, image.channel_type};
  const cl_image_desc shape = {image.type, image.width, image.height, image.depth, image.layers};
  return {driver_.clCreateImage(context_.get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, &format,
                                &shape, contents, error),
          {driver_.clReleaseMemObject}};
}

absl::StatusOr<Contents> Runner::Run(const Recording& recording, Rounding rounding) {
  if (absl::Status status = Open(); !status.ok()) return status;
  const absl::StatusOr<cl_program> program = Build(recording, rounding);
  if (!program.ok()) return program.status();
  cl_int error = CL_SUCCESS;
  const Owned<cl_kernel> kernel(driver_.clCreateKernel(*program, recording.kernel.c_str(), &error),
                                {driver_.clReleaseKernel});
  if (!kernel) return Refused(info_, "the kernel", error);

  std::vector<Owned<cl_mem>> objects;
  for (const Memory& memory : recording.memories) {
    objects.push_back(Create(memory, recording.inputs[objects.size()], &error));
    if (!objects.back()) return Refused(info_, "the memory for " + memory.name, error);
  }
  std::vector<Owned<cl_sampler>> samplers;
  cl_uint index = 0;
  for (const Argument& argument : recording.arguments) {
    const auto set = [&](size_t size, const void* value) {
      error = driver_.clSetKernelArg(kernel.get(), index++, size, value);
    };
    const auto set_handle = [&](const void* handle) {
      set(sizeof handle, static_cast<const void*>(&handle));
    };
    switch (argument.kind) {
      case Argument::Kind::kValue:
        set(argument.value.size(), argument.value.data());
        break;
      case Argument::Kind::kNull:
        set_handle(nullptr);
        break;
      case Argument::Kind::kLocal:
        set(argument.size, nullptr);
        break;
      case Argument::Kind::kMemory:
        set_handle(objects[argument.memory].get());
        break;
      case Argument::Kind::kSampler:
        const auto [normalized, addressing, filter] = argument.sampler;
        samplers.push_back(
            {driver_.clCreateSampler(context_.get(), normalized, addressing, filter, &error),
             {driver_.clReleaseSampler}});
        if (samplers.back()) set_handle(samplers.back().get());
    }
    if (error != CL_SUCCESS) return Refused(info_, "the argument " + argument.name, error);
  }

  // PoCL aborts instead of refusing a launch that needs too much of it.
  if (Ask<cl_ulong>(driver_.clGetKernelWorkGroupInfo, kernel.get(), device_,
                    CL_KERNEL_LOCAL_MEM_SIZE) >
      Ask<cl_ulong>(driver_.clGetDeviceInfo, device_, CL_DEVICE_LOCAL_MEM_SIZE)) {
    return absl::UnavailableError(info_.name + " has too little local memory for it");
  }
  const kernels::Geometry& geometry = recording.geometry;
  error = driver_.clEnqueueNDRangeKernel(
      queue_.get(), kernel.get(), geometry.dimensions, geometry.offset.data(),
      geometry.global.data(), geometry.GroupSize() != 0 ? geometry.local.data() : nullptr, 0,
      nullptr, nullptr);
  if (error == CL_SUCCESS) error = driver_.clFinish(queue_.get());
  if (error != CL_SUCCESS) return Refused(info_, "the launch", error);

  Contents results(objects.size());
  for (size_t i = 0; i < objects.size(); ++i) {
    const Memory& memory = recording.memories[i];
    if (!memory.written) continue;
    results[i].resize(memory.size);
    error = EnqueueRead(driver_, queue_.get(), objects[i].get(), memory, results[i].data(), {},
                        nullptr);
    if (error != CL_SUCCESS) return Refused(info_, "to read " + memory.name, error);
  }
  return results;
}

}  // namespace clsan::compare
