// `clsan run`: runs a program under clsan, and reports on it and its children.
#ifndef CLSAN_CLI_RUN_H_
#define CLSAN_CLI_RUN_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "report/options.h"
#include "report/review.h"

namespace clsan {

struct Outcome {
  int status = 0;  // The program's, as a shell would give it.
  Review review;
  std::string journals;  // The folder that they are in; empty if they were not worth keeping.
};

// Which journals to leave on the disk.
enum class Keep : bool { kNothing, kWhatMatters };

// Runs the program, printing its findings as they come unless `options.quiet` is set.
absl::StatusOr<Outcome> RunChecked(const std::vector<std::string>& command, const Options& options,
                                   Keep keep);

// The whole command. Returns the exit status.
int Run(const std::vector<std::string>& command, const Options& options);

}  // namespace clsan

#endif  // CLSAN_CLI_RUN_H_
