// Makes the Plan for one kernel.
#ifndef CLSAN_KERNELS_REWRITER_PLANNER_H_
#define CLSAN_KERNELS_REWRITER_PLANNER_H_

#include "kernels/plan/plan.h"

namespace clsan::kernels {

Plan MakePlan(const PlanRequest& request);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_PLANNER_H_
