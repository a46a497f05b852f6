// libdw needs hundreds of KiB of stack, and a finding may be made on a thread, a fibre or a signal
// stack that has far less. A thread of its own would not do: the caller's locks are held.
#ifndef CLSAN_REPORT_LARGE_STACK_H_
#define CLSAN_REPORT_LARGE_STACK_H_

#include "absl/functional/function_ref.h"

namespace clsan {

// Runs `work` in this thread, on a stack of 8 MiB and with signals held back.
void RunOnLargeStack(absl::FunctionRef<void()> work);

}  // namespace clsan

#endif  // CLSAN_REPORT_LARGE_STACK_H_
