// How clsan gets between a program and its driver.
#ifndef CLSAN_CLI_ATTACH_H_
#define CLSAN_CLI_ATTACH_H_

#include <string>

#include "absl/status/statusor.h"
#include "cli/child.h"
#include "report/options.h"

namespace clsan {

// The path of a file of this installation, given relative to its PREFIX.
std::string InstalledPath(const std::string& relative);

// The variables under which a program and its children are checked with `options`.
absl::StatusOr<Environment> AttachingEnvironment(const Options& options);

}  // namespace clsan

#endif  // CLSAN_CLI_ATTACH_H_
