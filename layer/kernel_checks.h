// Connects launches to what is known, and what can be measured, about their kernels.
#ifndef CLSAN_LAYER_KERNEL_CHECKS_H_
#define CLSAN_LAYER_KERNEL_CHECKS_H_

#include <memory>
#include <optional>

#include "kernels/host/launch.h"
#include "layer/enqueue.h"

namespace clsan {

// Fills in `kernel.parameters`, before the launch is described. May release the lock.
void PrepareKernel(Call& call, Kernel& kernel, Enqueue& enqueue);

// Empty for a launch that the driver will refuse or that does nothing, which is left to it.
std::optional<kernels::Launch> DescribeLaunch(Call& call, const Kernel& kernel,
                                              const Geometry& range);

// Runs the described launch. Returns whether the driver accepted it.
bool RunKernel(Call& call, Kernel& kernel, const Geometry& range, Enqueue& enqueue,
               std::shared_ptr<kernels::Hazards> hazards = nullptr);

}  // namespace clsan

#endif  // CLSAN_LAYER_KERNEL_CHECKS_H_
