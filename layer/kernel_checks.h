// Connects launches to what is known, and what can be measured, about their kernels.
#ifndef CLSAN_LAYER_KERNEL_CHECKS_H_
#define CLSAN_LAYER_KERNEL_CHECKS_H_

#include "layer/enqueue.h"

namespace clsan {

// Fills in `kernel.parameters`, before the launch is described. May release the lock.
void PrepareKernel(Call& call, Kernel& kernel, Enqueue& enqueue);

// Runs the described launch. Returns whether the driver accepted it.
bool RunKernel(Call& call, Kernel& kernel, const Geometry& range, Enqueue& enqueue);

}  // namespace clsan

#endif  // CLSAN_LAYER_KERNEL_CHECKS_H_
