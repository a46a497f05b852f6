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

// The libOpenCL.so.1 that a program gets unless it brings its own.
struct Loader {
  std::string path;
  bool loads_layers = false;
  bool takes_extra_drivers = false;  // From OCL_ICD_FILENAMES.
};

absl::StatusOr<Loader> DefaultLoader();

// The variables under which a program and its children are checked with `options`. May put files
// that must last as long as the program into `directory`.
absl::StatusOr<Environment> AttachingEnvironment(const Options& options,
                                                 const std::string& directory);

}  // namespace clsan

#endif  // CLSAN_CLI_ATTACH_H_
