// Runs Clang's preprocessor and parser on OpenCL C.
#ifndef CLSAN_KERNELS_REWRITER_FRONTEND_H_
#define CLSAN_KERNELS_REWRITER_FRONTEND_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "kernels/plan/source.h"

namespace clang {
class ASTContext;
}

namespace clsan::kernels {

// Preprocesses each unit as the device would, and joins the results.
FlattenReply Flatten(const FlattenRequest& request);

// Calls `use` with the syntax tree of `source`, whose main file is `source.text`. Fails with the
// first error, if there is one.
absl::Status Parse(const FlatSource& source, const std::vector<std::string>& more_arguments,
                   absl::FunctionRef<void(clang::ASTContext&)> use);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_FRONTEND_H_
