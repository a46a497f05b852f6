// Runs recorded launches on a device, out of the program's sight.
#ifndef CLSAN_COMPARE_RUNNER_H_
#define CLSAN_COMPARE_RUNNER_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "compare/recording.h"
#include "kernels/host/driver.h"

namespace clsan::compare {

struct DeviceInfo {
  static DeviceInfo Of(const cl_icd_dispatch& driver, cl_device_id device);
  bool operator==(const DeviceInfo&) const = default;
  std::string Introduce() const { return name + " (driver " + driver + ")"; }

  std::string name;
  std::string version;
  std::string driver;  // Its version.
  std::string platform;
};

// The devices that "PLATFORM:DEVICE" indices or part of a device's or platform's name stand for.
// If there is none, the error lists what there is.
absl::StatusOr<std::vector<cl_device_id>> FindDevices(const cl_icd_dispatch& driver,
                                                      const std::string& wanted);

// Has a context and programs of its own, so that a rerun shares no state with the program and
// cannot be held back by it. Failures are worded for the coverage. Not thread-safe.
class Runner {
 public:
  enum class Rounding : uint8_t { kAsWritten, kStrict };

  Runner(const cl_icd_dispatch& driver, cl_device_id device)
      : driver_(driver), device_(device), info_(DeviceInfo::Of(driver, device)) {}

  const DeviceInfo& info() const { return info_; }

  // Blocks until the results are there.
  absl::StatusOr<Contents> Run(const Recording& recording,
                               Rounding rounding = Rounding::kAsWritten);

 private:
  absl::Status Open();
  absl::StatusOr<cl_program> Build(const Recording& recording, Rounding rounding);
  kernels::Owned<cl_mem> Create(const Memory& memory, const std::string& bytes, cl_int* error);

  const cl_icd_dispatch& driver_;
  cl_device_id device_;
  const DeviceInfo info_;
  kernels::Owned<cl_context> context_;
  kernels::Owned<cl_command_queue> queue_;
  // By source and options.
  std::map<std::pair<std::string, std::string>, absl::StatusOr<kernels::Owned<cl_program>>>
      programs_;
};

// Enqueues a read of all of `object`, which is laid out as `memory`. Blocks if `event` is null.
cl_int EnqueueRead(const cl_icd_dispatch& driver, cl_command_queue queue, cl_mem object,
                   const Memory& memory, char* to, absl::Span<const cl_event> waits,
                   cl_event* event);

}  // namespace clsan::compare

#endif  // CLSAN_COMPARE_RUNNER_H_
