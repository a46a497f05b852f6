// Finds the types that a kernel stores, and the reasons for which its results may rightly vary.
#ifndef CLSAN_KERNELS_REWRITER_OUTPUTS_H_
#define CLSAN_KERNELS_REWRITER_OUTPUTS_H_

#include "kernels/plan/output.h"
#include "kernels/rewriter/flow.h"

namespace clsan::kernels {

Output DescribeOutput(const Flow& flow);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_OUTPUTS_H_
