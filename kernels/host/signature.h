// Tells which launches of a kernel are alike.
#ifndef CLSAN_KERNELS_HOST_SIGNATURE_H_
#define CLSAN_KERNELS_HOST_SIGNATURE_H_

#include <string>

#include "kernels/host/launch.h"
#include "kernels/host/rehearsal.h"

namespace clsan::kernels {

// Equal for launches that have the same rehearsal.
std::string Signature(const Plan& plan, const Launch& launch, Given given);

// Equal for launches that have the same proof and set-up. Their repeatable hooks do exactly the
// same, unless those depend on a group size that the driver chooses.
std::string Signature(const Plan& plan, const Launch& launch);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_SIGNATURE_H_
