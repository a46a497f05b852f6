#include "kernels/host/macro_probe.h"

#include <chrono>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"

namespace clsan::kernels {
namespace {

// What Clang predefines in any case, what sets the dialect, what programs often test, and what
// they often define when it is missing.
constexpr char kUsualMacros[] =
    "__OPENCL_VERSION__ __OPENCL_C_VERSION__ CL_VERSION_1_0 CL_VERSION_1_1 CL_VERSION_1_2 "
    "CL_VERSION_2_0 CL_VERSION_3_0 __ENDIAN_LITTLE__ __IMAGE_SUPPORT__ __FAST_RELAXED_MATH__ "
    "__EMBEDDED_PROFILE__ __STDC_VERSION__ __clang__ __clang_major__ __GNUC__ __cplusplus _WIN32 "
    "_MSC_VER __APPLE__ __NV_CL_C_VERSION __CUDACC__ __CUDA_ARCH__ __AMD__ __AMDGCN__ "
    "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst "
    "__opencl_c_atomic_scope_device "
    "__opencl_c_atomic_scope_all_devices __opencl_c_device_enqueue __opencl_c_fp64 "
    "__opencl_c_generic_address_space __opencl_c_images __opencl_c_int64 __opencl_c_pipes "
    "__opencl_c_program_scope_global_variables __opencl_c_read_write_images __opencl_c_subgroups "
    "__opencl_c_work_group_collective_functions __opencl_c_3d_image_writes cl_khr_fp16 cl_khr_fp64 "
    "cl_amd_fp64 cl_khr_subgroups cl_intel_subgroups cl_khr_3d_image_writes cl_khr_depth_images "
    "FP_FAST_FMA FP_FAST_FMAF NULL NAN INFINITY MAXFLOAT M_PI M_PI_F M_PI_2 M_PI_4 M_E M_SQRT2 "
    "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON CHAR_BIT INT_MAX INT_MIN UINT_MAX";

constexpr size_t kAnswerSize = 1 << 16;

// A blocking call could wait for ever here: the caller may be a callback on the driver's only
// thread.
bool CompletesSoon(const cl_icd_dispatch& driver, cl_command_queue queue,
                   const Owned<cl_event>& event) {
  driver.clFlush(queue);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (StatusOf(driver, event) > CL_COMPLETE && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return StatusOf(driver, event) == CL_COMPLETE;
}

}  // namespace

std::vector<std::string> UsualMacros(const Device& device) {
  std::vector<std::string> names = absl::StrSplit(kUsualMacros, ' ');
  names.insert(names.end(), device.features.begin(), device.features.end());
  return names;
}

std::string LanguageOptions(const std::string& options) {
  std::string kept;
  for (const absl::string_view word : absl::StrSplit(options, absl::ByAnyChar(" \t\n"))) {
    if (absl::StartsWith(word, "-cl-std=") || word == "-cl-fast-relaxed-math") {
      absl::StrAppend(&kept, word, " ");
    }
  }
  return kept;
}

absl::Status ProbeMacros(const cl_icd_dispatch& driver, cl_context context, cl_device_id device,
                         const std::string& options, const std::vector<std::string>& names,
                         DeviceMacros& macros) {
  // Threads that start together all probe at once, and PoCL 3.1 then races in its LLVM context.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);

  // The parentheses protect commas: NVIDIA refuses variadic macros in OpenCL C 1.1.
  std::string source =
      "#define CLSAN_QUOTE(text) #text\n#define CLSAN_EXPAND(text) CLSAN_QUOTE((text))\n"
      "__constant char clsan_text[] = \"\"\n";
  for (const std::string& name : names) {
    absl::SubstituteAndAppend(&source, "#ifdef $0\n\"$0=\" CLSAN_EXPAND($0) \"\\n\"\n#endif\n",
                              name);
  }
  absl::SubstituteAndAppend(&source,
                            ";\n__kernel void clsan_probe(__global char* out) {\n"
                            "  for (uint i = 0; i < sizeof clsan_text && i < $0; ++i)\n"
                            "    out[i] = clsan_text[i];\n}\n",
                            kAnswerSize);
  const auto program = BuildProgram(driver, context, device, source, options);
  if (!program.ok()) return program.status();

  const Owned<cl_kernel> kernel(driver.clCreateKernel(program->get(), "clsan_probe", nullptr),
                                {driver.clReleaseKernel});
  const Owned<cl_command_queue> queue(driver.clCreateCommandQueue(context, device, 0, nullptr),
                                      {driver.clReleaseCommandQueue});
  const Owned<cl_mem> buffer(
      driver.clCreateBuffer(context, CL_MEM_WRITE_ONLY, kAnswerSize, nullptr, nullptr),
      {driver.clReleaseMemObject});
  cl_mem out = buffer.get();
  const size_t one = 1;
  auto answer = std::make_unique<char[]>(kAnswerSize + 1);
  cl_event read = nullptr;
  if (!kernel || !queue || !buffer ||
      driver.clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), static_cast<void*>(&out)) !=
          CL_SUCCESS ||
      driver.clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr,
                                    nullptr) != CL_SUCCESS ||
      driver.clEnqueueReadBuffer(queue.get(), out, CL_FALSE, 0, kAnswerSize, answer.get(), 0,
                                 nullptr, &read) != CL_SUCCESS) {
    return absl::InternalError("the probe did not run");
  }
  if (!CompletesSoon(driver, queue.get(), {read, {driver.clReleaseEvent}})) {
    [[maybe_unused]] const char* const still_in_use = answer.release();
    return absl::DeadlineExceededError("the probe did not finish");
  }

  for (const absl::string_view line : absl::StrSplit(answer.get(), '\n', absl::SkipEmpty())) {
    const size_t equals = line.find("=(");
    if (equals == line.npos) continue;
    const absl::string_view expansion = line.substr(equals + 2, line.size() - equals - 3);
    macros.defined.emplace(line.substr(0, equals), absl::StripAsciiWhitespace(expansion));
  }
  for (const std::string& name : names) {
    if (!macros.defined.contains(name)) macros.undefined.push_back(name);
  }
  return absl::OkStatus();
}

}  // namespace clsan::kernels
