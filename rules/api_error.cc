// api-error: a call that failed, and the argument at fault.
#include <CL/cl.h>

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "rules/rules.h"

namespace clsan {
namespace {

using absl::StrCat;

struct ErrorCode {
  int code;
  const char* name;
  // kError for a mistake on any device. kWarning for a limit of this one, which a correct program
  // may run into and handle.
  Severity severity;
  const char* parameters;  // Parts of the names of the parameters that can cause it.
  const char* meaning;
};

#define MISTAKE(code, parameters, meaning) {code, #code, Severity::kError, parameters, meaning}
#define LIMIT(code, parameters, meaning) {code, #code, Severity::kWarning, parameters, meaning}

constexpr ErrorCode kErrorCodes[] = {
    LIMIT(CL_DEVICE_NOT_FOUND, "device_type", "no such device"),
    LIMIT(CL_DEVICE_NOT_AVAILABLE, "device", "the device is not available"),
    LIMIT(CL_COMPILER_NOT_AVAILABLE, "device", "the device has no compiler"),
    LIMIT(CL_MEM_OBJECT_ALLOCATION_FAILURE, "", "the device is out of memory"),
    LIMIT(CL_OUT_OF_RESOURCES, "", "the device is out of resources, or an earlier kernel faulted"),
    LIMIT(CL_OUT_OF_HOST_MEMORY, "", "the driver is out of host memory"),
    LIMIT(CL_PROFILING_INFO_NOT_AVAILABLE, "event",
          "profiling is off, or the command is unfinished"),
    MISTAKE(CL_MEM_COPY_OVERLAP, "_offset _origin _ptr", "source and destination overlap"),
    MISTAKE(CL_IMAGE_FORMAT_MISMATCH, "_image", "the two images have different formats"),
    LIMIT(CL_IMAGE_FORMAT_NOT_SUPPORTED, "image_format", "the device lacks this image format"),
    LIMIT(CL_BUILD_PROGRAM_FAILURE, "program", "it did not build; see CL_PROGRAM_BUILD_LOG"),
    LIMIT(CL_MAP_FAILURE, "", "the driver could not map the region"),
    MISTAKE(CL_MISALIGNED_SUB_BUFFER_OFFSET, "buffer",
            "a sub-buffer's origin is not a multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN"),
    LIMIT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "_list",
          "an awaited event ended in an error"),
    LIMIT(CL_COMPILE_PROGRAM_FAILURE, "program", "it did not compile; see CL_PROGRAM_BUILD_LOG"),
    LIMIT(CL_LINKER_NOT_AVAILABLE, "device", "the device has no linker"),
    LIMIT(CL_LINK_PROGRAM_FAILURE, "input_programs", "they did not link"),
    LIMIT(CL_DEVICE_PARTITION_FAILED, "properties", "the device cannot be partitioned this way"),
    LIMIT(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "kernel", "it was built without -cl-kernel-arg-info"),
    MISTAKE(CL_INVALID_VALUE, "", "an argument is out of range, missing or at odds with another"),
    MISTAKE(CL_INVALID_DEVICE_TYPE, "device_type", "not a device type"),
    MISTAKE(CL_INVALID_PLATFORM, "platform properties", "not a platform"),
    MISTAKE(CL_INVALID_DEVICE, "device", "not a device of this context"),
    MISTAKE(CL_INVALID_CONTEXT, "context command_queue",
            "not a context, or the objects belong to different ones"),
    LIMIT(CL_INVALID_QUEUE_PROPERTIES, "properties", "the device lacks these queue properties"),
    MISTAKE(CL_INVALID_COMMAND_QUEUE, "command_queue",
            "not a queue, or an earlier command broke it"),
    MISTAKE(CL_INVALID_HOST_PTR, "host_ptr",
            "it must be given exactly with USE_HOST_PTR or COPY_HOST_PTR"),
    MISTAKE(CL_INVALID_MEM_OBJECT, "buffer image mem arg_value",
            "not a memory object of the right kind"),
    MISTAKE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format", "not an image format"),
    LIMIT(CL_INVALID_IMAGE_SIZE, "image_desc _width _height",
          "the device does not support this size"),
    MISTAKE(CL_INVALID_SAMPLER, "sampler arg_value", "not a sampler"),
    LIMIT(CL_INVALID_BINARY, "binaries", "not a binary for this device"),
    LIMIT(CL_INVALID_BUILD_OPTIONS, "options", "the compiler does not know an option"),
    MISTAKE(CL_INVALID_PROGRAM, "program", "not a program"),
    MISTAKE(CL_INVALID_PROGRAM_EXECUTABLE, "program kernel",
            "the program is not built for this device"),
    LIMIT(CL_INVALID_KERNEL_NAME, "kernel_name", "the program has no such kernel"),
    MISTAKE(CL_INVALID_KERNEL_DEFINITION, "kernel_name",
            "the kernel's parameters differ among devices"),
    MISTAKE(CL_INVALID_KERNEL, "kernel", "not a kernel"),
    MISTAKE(CL_INVALID_ARG_INDEX, "arg_index", "the kernel has no such parameter"),
    MISTAKE(CL_INVALID_ARG_VALUE, "arg_value",
            "it does not suit the parameter; local memory takes NULL"),
    MISTAKE(CL_INVALID_ARG_SIZE, "arg_size", "it is not the size of the parameter's type"),
    MISTAKE(CL_INVALID_KERNEL_ARGS, "kernel", "an argument has not been set"),
    MISTAKE(CL_INVALID_WORK_DIMENSION, "work_dim", "it must be 1, 2 or 3"),
    LIMIT(CL_INVALID_WORK_GROUP_SIZE, "local_work_size",
          "it is too large for the kernel, or differs from its reqd_work_group_size"),
    LIMIT(CL_INVALID_WORK_ITEM_SIZE, "local_work_size",
          "a dimension exceeds CL_DEVICE_MAX_WORK_ITEM_SIZES"),
    MISTAKE(CL_INVALID_GLOBAL_OFFSET, "global_work_offset", "offset plus size overflows"),
    MISTAKE(CL_INVALID_EVENT_WAIT_LIST, "wait_list",
            "the count and the list disagree, or an event is invalid"),
    MISTAKE(CL_INVALID_EVENT, "event", "not an event of the right kind"),
    LIMIT(CL_INVALID_OPERATION, "",
          "the device, or the object's flags or state, do not allow this"),
    MISTAKE(CL_INVALID_GL_OBJECT, "bufobj texture renderbuffer", "not a GL object with storage"),
    LIMIT(CL_INVALID_BUFFER_SIZE, "size", "it is zero, or above CL_DEVICE_MAX_MEM_ALLOC_SIZE"),
    MISTAKE(CL_INVALID_MIP_LEVEL, "miplevel", "no such level"),
    MISTAKE(CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size", "it is missing, zero or too large"),
    LIMIT(CL_INVALID_PROPERTY, "properties", "a property is unknown, repeated or has a bad value"),
    MISTAKE(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc", "not a consistent image description"),
    LIMIT(CL_INVALID_COMPILER_OPTIONS, "options", "the compiler does not know an option"),
    LIMIT(CL_INVALID_LINKER_OPTIONS, "options", "the linker does not know an option"),
    LIMIT(CL_INVALID_DEVICE_PARTITION_COUNT, "properties", "the device has too few compute units"),
    MISTAKE(CL_INVALID_PIPE_SIZE, "pipe_", "it is zero or too large"),
    MISTAKE(CL_INVALID_DEVICE_QUEUE, "arg_value", "not a device-side queue"),
    MISTAKE(CL_INVALID_SPEC_ID, "spec_id", "the program has no such constant"),
    LIMIT(CL_MAX_SIZE_RESTRICTION_EXCEEDED, "arg_size", "it exceeds the kernel's stated maximum"),
};

#undef MISTAKE
#undef LIMIT

// Programs find out what a system offers by trying these.
bool IsProbe(const FailedCall& failure) {
  const absl::string_view function = failure.call.function;
  const int code = failure.code;
  // A binding that offers kernels as attributes asks the driver about its private names too.
  if (code == CL_INVALID_KERNEL_NAME) return absl::StartsWith(failure.arguments[1].value, "\"_");
  return absl::StartsWith(function, "clGet") || absl::StartsWith(function, "clCreateSubDevices") ||
         absl::StartsWith(function, "clUnload") || code == CL_DEVICE_NOT_FOUND;
}

// Clean-up code often releases handles that were never made. Nothing comes of it.
bool IsReleaseOfNull(const FailedCall& failure) {
  return absl::StartsWith(failure.call.function, "clRelease") && !failure.arguments.empty() &&
         failure.arguments[0].value == "NULL";
}

std::string Print(const std::vector<FailedCall::Argument>& arguments) {
  return absl::StrJoin(arguments, ", ", [](std::string* out, const FailedCall::Argument& argument) {
    absl::StrAppend(out, argument.name, " = ", argument.value);
  });
}

std::string Blame(const FailedCall& failure, const ErrorCode& error) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(error.parameters, ' ', absl::SkipEmpty());
  std::vector<FailedCall::Argument> suspects;
  for (const FailedCall::Argument& argument : failure.arguments) {
    if (absl::c_any_of(parts, [&](auto part) { return absl::StrContains(argument.name, part); })) {
      suspects.push_back(argument);
    }
  }
  return suspects.empty() ? error.meaning : StrCat(Print(suspects), ": ", error.meaning);
}

}  // namespace

void Rules::OnFailedCall(const FailedCall& failure) {
  const ErrorCode* error = absl::c_find_if(
      kErrorCodes, [&](const ErrorCode& known) { return known.code == failure.code; });
  const bool known = error != std::end(kErrorCodes);
  Finding finding{
      .rule = Rule::kApiError,
      .severity = known ? error->severity : Severity::kWarning,
      .message = StrCat(failure.call.function, " failed with ", known ? error->name : "error", " (",
                        failure.code, ")"),
      .sites = {{.stack = failure.call.stack,
                 .detail = StrCat(failure.call.function, "(", Print(failure.arguments), ")")}},
      .fix = "correct the call, and check what it returns"};
  if (!failure.fault.empty()) {
    finding.severity = Severity::kError;
    absl::StrAppend(&finding.message, ": ", failure.fault);
  } else if (known) {
    absl::StrAppend(&finding.message, ": ", Blame(failure, *error));
  }
  if (IsProbe(failure)) {
    finding.severity = Severity::kNote;
  } else if (IsReleaseOfNull(failure)) {
    finding.severity = Severity::kWarning;
    finding.fix = "skip the release when the handle is NULL";
  }
  reporter_.Report(std::move(finding));
}

}  // namespace clsan
