// Plays a kernel's script for one work-group on the host. The group's id and all that memory holds
// are unknown, and both ways of a branch on them are taken, so the outcome holds for every group.
#ifndef CLSAN_KERNELS_HOST_REHEARSAL_H_
#define CLSAN_KERNELS_HOST_REHEARSAL_H_

#include <vector>

#include "kernels/host/launch.h"
#include "kernels/plan/plan.h"

namespace clsan::kernels {

struct Rehearsal {
  void Include(const Rehearsal& other);

  // By hook: an access stays in bounds, or a vote is unanimous.
  std::vector<bool> proven;
  // By object: it is local memory in which no items race and none reads what has no value.
  std::vector<bool> orderly;
  bool may_improve = false;  // With more of the launch's numbers.
};

// What a rehearsal may assume, and so for which launches it holds.
enum class Given : uint8_t {
  kGroupShape,  // The group's size, and the sizes of the local arguments.
  kSteering,    // Also the range and the steering arguments.
};

// Proves nothing where it would take more than some hundredths of a second.
Rehearsal Rehearse(const Plan& plan, const Launch& launch, Given given);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_REHEARSAL_H_
