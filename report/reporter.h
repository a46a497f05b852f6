// Where checks send their findings, and say what they could and could not check.
#ifndef CLSAN_REPORT_REPORTER_H_
#define CLSAN_REPORT_REPORTER_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "report/finding.h"

namespace clsan {

// How much was checked.
enum class Counter : uint8_t {
  kCalls,
  kCommands,
  kLaunches,
  kLaunchesChecked,  // Ran instrumented.
  kKernelsInstrumented,
  kHostRegions,
  kHostRegionsWatched,
  kLaunchesCompared,
};

// Every method may be called from any thread, with other locks held, and never calls OpenCL.
class Reporter {
 public:
  virtual ~Reporter() = default;

  // The finding is stored by the time this returns, so a crash cannot lose it.
  virtual void Report(Finding finding) = 0;

  // A finding that counts only if the process is killed before Withdraw(), such as a wait that
  // looks endless. Returns the ticket for Withdraw().
  virtual uint64_t ReportIfKilled(Finding finding) = 0;
  virtual void Withdraw(uint64_t ticket) = 0;

  // Says in the coverage that `what` ("kernel blur") went unchecked, and `why`. Repeats are
  // counted.
  virtual void Unchecked(absl::string_view what, absl::string_view why) = 0;

  // Cheap enough for every call.
  virtual void Count(Counter counter) = 0;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_REPORTER_H_
