// Writes the OpenCL C of a twin: the runtime, the hooks, and the rewritten kernel.
#ifndef CLSAN_KERNELS_TWIN_TWIN_SOURCE_H_
#define CLSAN_KERNELS_TWIN_TWIN_SOURCE_H_

#include <string>

#include "kernels/plan/plan.h"
#include "kernels/twin/variant.h"

namespace clsan::kernels {

std::string TwinSource(const Plan& plan, const Variant& variant);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_TWIN_TWIN_SOURCE_H_
