// Reruns a recorded launch, and says whether the program or the driver is to blame.
#ifndef CLSAN_COMPARE_JUDGE_H_
#define CLSAN_COMPARE_JUDGE_H_

#include <map>
#include <string>
#include <vector>

#include "compare/capture.h"
#include "compare/runner.h"
#include "kernels/host/launch.h"
#include "report/options.h"
#include "report/reporter.h"

namespace clsan::compare {

// What is known of a launch, besides its recording.
struct Case {
  cl_device_id device = nullptr;  // A root device.
  uint64_t launch = 0;            // Counts the kernel's launches from 1.
  StackId stack = StackId::kNone;
  kernels::Output output;
  kernels::Hazards hazards;
  bool refused = false;    // By the driver.
  bool compared = false;   // Or else it is only there to be captured,
  bool requested = false;  // because it was asked for or if it has a hazard.
};

// Says in the coverage that a launch of `kernel` was not compared.
void NoteUncompared(Reporter& reporter, const std::string& kernel, absl::string_view why);

// Not thread-safe.
class Judge {
 public:
  Judge(const cl_icd_dispatch& driver, const Options& options, Reporter& reporter)
      : driver_(driver), options_(options), reporter_(reporter) {}

  // Reports, and captures if that is asked for. Returns whether the launch failed in a way that
  // later launches of the kernel would only repeat.
  bool Hear(const Case& launch, Recording recording);

 private:
  Runner& RunnerFor(cl_device_id device);
  absl::StatusOr<Runner*> ReferenceFor(const Case& launch, const Recording& recording);

  // These leave the results in `capture`, and return what differs.
  using Differences = absl::StatusOr<std::vector<Difference>>;
  Differences Rerun(const Case& launch, Capture& capture);
  Differences Repeat(Runner& runner, uint64_t times, Capture& capture);
  Differences CrossCheck(const Case& launch, Capture& capture);

  // Why the differences between two devices could be down to rounding, or nothing.
  std::string Excuse(const Case& launch, const Recording& recording, Runner& reference,
                     const std::vector<Difference>& differences);
  std::string Save(const Capture& capture);

  const cl_icd_dispatch& driver_;
  const Options& options_;
  Reporter& reporter_;
  std::map<cl_device_id, Runner> runners_;
  std::optional<absl::StatusOr<std::vector<cl_device_id>>> references_;
};

}  // namespace clsan::compare

#endif  // CLSAN_COMPARE_JUDGE_H_
