// `clsan report`: reviews journals after, or during, their run.
#ifndef CLSAN_CLI_REPORT_H_
#define CLSAN_CLI_REPORT_H_

#include <string>

#include "report/options.h"

namespace clsan {

// `path` is a journal or a directory of them, or empty for the latest run. Returns the exit status.
int Report(std::string path, const Options& options);

}  // namespace clsan

#endif  // CLSAN_CLI_REPORT_H_
