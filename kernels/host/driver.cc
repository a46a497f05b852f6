#include "kernels/host/driver.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/ask.h"

namespace clsan::kernels {

Device Device::Describe(const cl_icd_dispatch& driver, cl_device_id id) {
  const auto query = driver.clGetDeviceInfo;
  const std::string version = AskText(query, id, CL_DEVICE_VERSION);
  const std::string extensions = AskText(query, id, CL_DEVICE_EXTENSIONS);
  const std::string platform =
      AskText(driver.clGetPlatformInfo, Ask<cl_platform_id>(query, id, CL_DEVICE_PLATFORM),
              CL_PLATFORM_NAME);
  const bool cpu = (Ask<cl_device_type>(query, id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  return {
      .id = id,
      .identity = absl::StrCat(platform, "|", AskText(query, id, CL_DEVICE_NAME), "|", version, "|",
                               AskText(query, id, CL_DRIVER_VERSION), "|", extensions),
      .features = absl::StrSplit(extensions, ' ', absl::SkipEmpty()),
      .address_bits = static_cast<int>(Ask<cl_uint>(query, id, CL_DEVICE_ADDRESS_BITS)),
      .local_memory = Ask<cl_ulong>(query, id, CL_DEVICE_LOCAL_MEM_SIZE),
      .global_memory = Ask<cl_ulong>(query, id, CL_DEVICE_GLOBAL_MEM_SIZE),
      .max_allocation = Ask<cl_ulong>(query, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .supported = version >= "OpenCL 1.2" &&
                   Ask<cl_bool>(query, id, CL_DEVICE_ENDIAN_LITTLE) != 0 &&
                   Ask<cl_bool>(query, id, CL_DEVICE_COMPILER_AVAILABLE) != 0,
      .cpu = cpu,
      .serial = cpu && platform == "Portable Computing Language",
      .nvidia = absl::StrContains(extensions, "cl_nv_compiler_options"),
      .long_atomics = absl::StrContains(extensions, "cl_khr_int64_base_atomics"),
  };
}

absl::Status Refused(const char* what, cl_int error) {
  const bool lacks_room = error == CL_OUT_OF_RESOURCES || error == CL_OUT_OF_HOST_MEMORY ||
                          error == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                          error == CL_INVALID_WORK_GROUP_SIZE;
  return {lacks_room ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
          absl::StrCat("the driver refused ", what, " with error ", error)};
}

cl_int StatusOf(const cl_icd_dispatch& driver, const Owned<cl_event>& event) {
  cl_int status = CL_INVALID_EVENT;
  driver.clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                        nullptr);
  return status;
}

absl::StatusOr<Owned<cl_program>> BuildProgram(const cl_icd_dispatch& driver, cl_context context,
                                               cl_device_id device, const std::string& source,
                                               const std::string& options) {
  const char* text = source.c_str();
  cl_int error = CL_SUCCESS;
  Owned<cl_program> program(driver.clCreateProgramWithSource(context, 1, &text, nullptr, &error),
                            {driver.clReleaseProgram});
  if (error != CL_SUCCESS) return absl::InternalError(absl::StrCat("error ", error));
  error =
      driver.clBuildProgram(program.get(), 1, &device, (options + " -w").c_str(), nullptr, nullptr);
  if (error == CL_SUCCESS) return program;

  const std::string log =
      AskText(driver.clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG);
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    if (absl::StrContains(line, "rror")) return absl::InternalError(line);
  }
  return absl::InternalError(absl::StrCat("error ", error));
}

}  // namespace clsan::kernels
