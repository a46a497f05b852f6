// Cuts a kernel down to its Script.
#ifndef CLSAN_KERNELS_REWRITER_SCRIPT_WRITER_H_
#define CLSAN_KERNELS_REWRITER_SCRIPT_WRITER_H_

#include "kernels/plan/script.h"
#include "kernels/rewriter/workbench.h"

namespace clsan::kernels {

// Call it once the hooks are placed. Empty if the kernel has neither local memory nor votes, or
// does what a script cannot say.
Script WriteScript(const KernelWork& kernel);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_SCRIPT_WRITER_H_
