// Proves, for one launch, that no two work-items touch the same bytes of a buffer.
#ifndef CLSAN_KERNELS_HOST_OWNERSHIP_H_
#define CLSAN_KERNELS_HOST_OWNERSHIP_H_

#include "kernels/host/launch.h"
#include "kernels/plan/plan.h"

namespace clsan::kernels {

// True if every access to the object is at the same linear function of the item's ids, give or take
// a constant, and that function keeps the items apart. False means only that this is not known.
bool EachItemOwnsItsBytes(const Plan& plan, int object, const Launch& launch);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_OWNERSHIP_H_
