// `clsan run`: runs a program under clsan, and reports on it and its children.
#ifndef CLSAN_CLI_RUN_H_
#define CLSAN_CLI_RUN_H_

#include <string>
#include <vector>

#include "report/options.h"

namespace clsan {

// Returns the exit status.
int Run(const std::vector<std::string>& command, const Options& options);

}  // namespace clsan

#endif  // CLSAN_CLI_RUN_H_
