// A launch and its results as a folder. docs/driver-faults.md defines the format.
#ifndef CLSAN_COMPARE_CAPTURE_H_
#define CLSAN_COMPARE_CAPTURE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "compare/differences.h"
#include "compare/recording.h"
#include "compare/runner.h"

namespace clsan::compare {

struct Result {
  DeviceInfo device;
  Contents contents;
};

struct Capture {
  Recording recording;
  std::string finding;  // The name of a rule, or empty.
  uint64_t launch = 0;  // Counts the kernel's launches from 1.
  uint64_t runs = 1;    // How many are worth making to see the fault.
  std::optional<double> tolerance;
  DeviceInfo device;               // The program's.
  std::optional<Result> expected;  // Empty for a launch that was not safe to rerun.
  std::optional<Result> actual;    // Empty if it was run only once.
};

// How closely a run on `device` must match the expected result, which must be there.
Allowances AllowancesFor(const Capture& capture, const DeviceInfo& device);

// Makes a new folder in `parent` that only this user can enter, and returns its path.
absl::StatusOr<std::string> WriteCapture(const Capture& capture, const std::string& parent);

// Opens only regular files with fixed names that lie directly in `folder`, and refuses a capture
// that is damaged, inconsistent, or would make a compiler open files.
absl::StatusOr<Capture> ReadCapture(const std::string& folder);

}  // namespace clsan::compare

#endif  // CLSAN_COMPARE_CAPTURE_H_
