// Runs the checked program so that, as far as it can tell, clsan is not there: it keeps the
// terminal, the process group, the open files and the signal dispositions.
#ifndef CLSAN_CLI_CHILD_H_
#define CLSAN_CLI_CHILD_H_

#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace clsan {

// Variables to set on top of this process's own. An empty one is unset.
using Environment = std::map<std::string, std::string>;

struct Ending {
  int exit_code = 0;
  int signal = 0;  // That killed it.
  bool timed_out = false;
};

// Calls `poll` several times a second until the program has ended, and passes on the signals that
// other processes send. After `timeout` seconds, unless that is 0, kills the program and all its
// descendants. Fails with NotFound if there is no such program.
absl::StatusOr<Ending> RunChild(const std::vector<std::string>& command,
                                const Environment& environment, double timeout,
                                absl::FunctionRef<void()> poll);

}  // namespace clsan

#endif  // CLSAN_CLI_CHILD_H_
