#include "kernels/host/twin_program.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/twin/protocol.h"

namespace clsan::kernels {
namespace {

// The largest of them, since a twin has room for only a few.
std::array<ByteRange, kUnsetRanges> LargestRanges(const std::vector<ByteRange>& ranges) {
  std::array<ByteRange, kUnsetRanges> largest;
  std::partial_sort_copy(
      ranges.begin(), ranges.end(), largest.begin(), largest.end(),
      [](ByteRange a, ByteRange b) { return a.end - a.begin > b.end - b.begin; });
  return largest;
}

}  // namespace

TwinProgram::TwinProgram(const cl_icd_dispatch& driver, cl_context context, const Device& device,
                         const Plan& plan, const Variant& variant, const std::string& source,
                         std::string options)
    : driver_(driver), plan_(plan), extras_(ExtraParameters(plan, variant)) {
  if (variant.max_registers != 0) {
    absl::StrAppend(&options, " -cl-nv-maxrregcount=", variant.max_registers);
  }
  program_ = BuildProgram(driver, context, device.id, source, options);
}

cl_int TwinProgram::Enqueue(const Launch& launch, const Setup& setup, const Place& place,
                            cl_event* event) {
  Owned<cl_kernel> kernel;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    kernel = std::move(idle_.back());
    idle_.pop_back();
  }
  cl_int error = CL_SUCCESS;
  if (!kernel) {
    kernel = {driver_.clCreateKernel(program_->get(), kTwinName, &error),
              {driver_.clReleaseKernel}};
  }
  if (error != CL_SUCCESS) return error;

  error = SetArguments(kernel.get(), launch, setup, place);
  if (error == CL_SUCCESS) {
    const Geometry& geometry = launch.geometry;
    absl::InlinedVector<cl_event, 8> wait_list(launch.wait_list.begin(), launch.wait_list.end());
    if (place.zeroed != nullptr) wait_list.push_back(place.zeroed);
    error = driver_.clEnqueueNDRangeKernel(
        launch.queue, kernel.get(), geometry.dimensions, geometry.offset.data(),
        geometry.global.data(), geometry.GroupSize() != 0 ? geometry.local.data() : nullptr,
        wait_list.size(), wait_list.empty() ? nullptr : wait_list.data(), event);
  }
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(kernel));
  return error;
}

cl_int TwinProgram::SetArguments(cl_kernel kernel, const Launch& launch, const Setup& setup,
                                 const Place& place) const {
  cl_uint index = 0;
  cl_int error = CL_SUCCESS;
  const auto check = [&](cl_int result) { error = error != CL_SUCCESS ? error : result; };
  const auto set_bytes = [&](size_t size, const void* value) {
    check(driver_.clSetKernelArg(kernel, index++, size, value));
  };
  const auto set = [&](const auto& value) {
    set_bytes(sizeof value, static_cast<const void*>(&value));
  };

  for (const Argument& argument : launch.arguments) {
    if (argument.kind == Argument::Kind::kSvmPointer) {
      void* pointer = nullptr;
      std::memcpy(static_cast<void*>(&pointer), argument.bytes.data(), sizeof pointer);
      check(driver_.clSetKernelArgSVMPointer(kernel, index++, pointer));
    } else if (argument.kind == Argument::Kind::kLocal) {
      // A null buffer is given in the same way.
      const int object = plan_.parameters[index].object;
      const bool is_local = object >= 0 && plan_.objects[object].space == Space::kLocal;
      set_bytes(argument.size + (is_local && setup.variant.local_slack ? kLocalSlack : 0), nullptr);
    } else {
      set_bytes(argument.size, argument.bytes.data());
    }
  }
  for (const ExecInfo& info : launch.exec_info) {
    check(driver_.clSetKernelExecInfo(kernel, info.name, info.value.size(), info.value.data()));
  }

  const uint64_t shadow = place.shadow / sizeof(cl_ulong);
  for (const ExtraParameter& extra : extras_) {
    const auto argument = [&]() -> const Argument& {
      return launch.arguments[plan_.objects[extra.object].parameter];
    };
    switch (extra.kind) {
      case ExtraParameter::kWorkspace:
        set(place.buffer);
        break;
      case ExtraParameter::kPage:
        set(static_cast<cl_uint>(place.page / sizeof(cl_uint)));
        break;
      case ExtraParameter::kSpan:
        set(static_cast<cl_uint>(launch.geometry.GroupSize()));
        break;
      case ExtraParameter::kSize:
        set(SizeOf(plan_.objects[extra.object], launch));
        break;
      case ExtraParameter::kImageSize:
        set(argument().image);
        break;
      case ExtraParameter::kBefore:
        set(IsUnbounded(argument()) ? kUnbounded / 2 : argument().storage.before);
        break;
      case ExtraParameter::kCells:
        set(setup.first_cell[extra.object] +
            (plan_.objects[extra.object].space == Space::kLocal ? 0 : shadow));
        break;
      case ExtraParameter::kRanges:
        set(LargestRanges(argument().storage.unset));
        break;
      case ExtraParameter::kLocalCount:
        set(setup.local_cells);
        break;
      case ExtraParameter::kLocalCells:
        if (setup.variant.local_cells_in_global) {
          set(shadow + setup.first_local_cell);
        } else {
          set_bytes(setup.local_cells * sizeof(cl_ulong), nullptr);
        }
        break;
    }
  }
  return error;
}

}  // namespace clsan::kernels
