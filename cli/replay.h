// clsan replay.
#ifndef CLSAN_CLI_REPLAY_H_
#define CLSAN_CLI_REPLAY_H_

#include <string>

#include "report/options.h"

namespace clsan {

// Runs the capture in `folder`. Returns 0 if the results are the expected ones, kExitFindings if
// they are not, and kExitUsage if it cannot be run.
int Replay(const std::string& folder, const Options& options);

}  // namespace clsan

#endif  // CLSAN_CLI_REPLAY_H_
