// Runs a helper program without disturbing the checked one.
#ifndef CLSAN_KERNELS_HOST_SUBPROCESS_H_
#define CLSAN_KERNELS_HOST_SUBPROCESS_H_

#include <string>

#include "absl/status/statusor.h"

namespace clsan::kernels {

// Returns what `program argument` writes when given `input`. The caller must judge whether that is
// complete: the checked program may reap the child before we learn how it ended.
absl::StatusOr<std::string> RunFilter(const std::string& program, const std::string& argument,
                                      const std::string& input);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_SUBPROCESS_H_
