// What can be proved about a launch before it runs, and so costs the device nothing.
#ifndef CLSAN_KERNELS_HOST_PROOF_H_
#define CLSAN_KERNELS_HOST_PROOF_H_

#include <vector>

#include "kernels/host/launch.h"
#include "kernels/host/rehearsal.h"
#include "kernels/plan/plan.h"

namespace clsan::kernels {

// Footprints, kept apart by the kind of hook, since only the first carry over to other launches.
struct SplitFootprints {
  Footprints repeatable;
  Footprints others;
};

struct Proof {
  // By hook: it stays in bounds, and `footprints` account for it; or its vote is unanimous.
  std::vector<bool> proven;
  // By object: no two work-items touch the same byte through it.
  std::vector<bool> owned;
  // By object: as in a Rehearsal.
  std::vector<bool> orderly;
  SplitFootprints footprints;
};

Proof Prove(const Plan& plan, const Launch& launch, const Rehearsal* rehearsal = nullptr);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_PROOF_H_
