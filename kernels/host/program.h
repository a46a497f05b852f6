// The way in: follows a cl_program from its source or binary to the checks for its kernels.
#ifndef CLSAN_KERNELS_HOST_PROGRAM_H_
#define CLSAN_KERNELS_HOST_PROGRAM_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/host/checked_kernel.h"
#include "kernels/host/services.h"

namespace clsan::kernels {

// Thread-safe. Every method may call the driver, the destructor too.
class Program {
 public:
  // Until told more, it has no source, like a program made from SPIR-V or built-in kernels.
  Program(Services& services, cl_context context) : services_(services), context_(context) {}

  void SetSource(std::string source);
  void SetBinary(cl_device_id device, absl::string_view binary);
  void SetLinkedFrom(absl::Span<const std::shared_ptr<Program>> inputs);

  // For clBuildProgram and clCompileProgram. `headers` are by the name that includes them.
  void Build(absl::Span<const cl_device_id> devices, const std::string& options,
             const std::map<std::string, std::shared_ptr<Program>>& headers);

  // The application has been given this binary, and may load it in another run.
  void NoteBinary(cl_device_id device, absl::string_view binary);

  // Never null. Analyses the kernel the first time.
  std::shared_ptr<CheckedKernel> KernelFor(cl_device_id device, const std::string& name);

  // What it was built from for `device`, if that is a single source.
  std::optional<Unit> UnitFor(cl_device_id device);
  absl::StatusOr<FlatSource> FlatSourceFor(cl_device_id device);

 private:
  const absl::StatusOr<FlatSource>& FlatFor(cl_device_id device);

  Services& services_;
  cl_context context_;
  std::mutex mutex_;
  bool has_source_ = false;
  std::vector<Unit> units_;
  std::map<cl_device_id, std::string> built_for_;  // With the options.
  std::map<cl_device_id, absl::StatusOr<FlatSource>> flat_;
  std::map<std::pair<cl_device_id, std::string>, std::shared_ptr<CheckedKernel>> kernels_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_PROGRAM_H_
