// What `clsan run` and `clsan report` leave behind: report files and an exit status.
#ifndef CLSAN_CLI_OUTPUTS_H_
#define CLSAN_CLI_OUTPUTS_H_

#include "absl/status/status.h"
#include "report/options.h"
#include "report/review.h"

namespace clsan {

inline constexpr int kExitUsage = 2;
inline constexpr int kExitNothingChecked = 67;
inline constexpr int kExitTimeout = 124;
inline constexpr int kExitCannotRun = 126;
inline constexpr int kExitNotFound = 127;
inline constexpr int kExitSignalBase = 128;

// Prints the error and returns kExitUsage.
int Fail(const absl::Status& status);

// Reads the suppressions, and fails if a report file could not be written, so that a long run is
// not made in vain.
absl::StatusOr<ReviewBuilder::Settings> PrepareReview(const Options& options);

// Whether a finding is to be printed.
bool IsShown(const Finding& finding, const Options& options);

// Writes every file that it can, and returns the first failure.
absl::Status WriteReportFiles(const Review& review, const Options& options);

// kExitFindings, kExitNothingChecked or 0.
int Verdict(const Review& review, const Options& options);

}  // namespace clsan

#endif  // CLSAN_CLI_OUTPUTS_H_
