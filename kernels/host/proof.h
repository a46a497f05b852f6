// What can be proved about a launch before it runs, and so costs the device nothing.
#ifndef CLSAN_KERNELS_HOST_PROOF_H_
#define CLSAN_KERNELS_HOST_PROOF_H_

#include <vector>

#include "kernels/host/launch.h"
#include "kernels/plan/plan.h"

namespace clsan::kernels {

// Footprints, kept apart by the kind of hook, since only the first carry over to other launches.
struct SplitFootprints {
  std::vector<Footprint> repeatable;
  std::vector<Footprint> others;
};

struct Proof {
  // By hook: it stays in bounds, and `footprints` account for it.
  std::vector<bool> proven;
  // By object: no two work-items touch the same byte through it.
  std::vector<bool> owned;
  SplitFootprints footprints;
};

Proof Prove(const Plan& plan, const Launch& launch);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_PROOF_H_
