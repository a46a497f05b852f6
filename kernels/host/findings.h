// Puts what a twin has recorded into words.
#ifndef CLSAN_KERNELS_HOST_FINDINGS_H_
#define CLSAN_KERNELS_HOST_FINDINGS_H_

#include <vector>

#include "kernels/host/launch.h"
#include "kernels/plan/plan.h"
#include "kernels/twin/protocol.h"
#include "report/finding.h"

namespace clsan::kernels {

// One finding for each cause.
std::vector<Finding> DescribeRecords(const Plan& plan, const Launch& launch, const Header& header);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_FINDINGS_H_
