// Asks a device's compiler which macros it predefines.
#ifndef CLSAN_KERNELS_HOST_MACRO_PROBE_H_
#define CLSAN_KERNELS_HOST_MACRO_PROBE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernels/host/driver.h"
#include "kernels/plan/source.h"

namespace clsan::kernels {

// The names to ask about before seeing any source.
std::vector<std::string> UsualMacros(const Device& device);

// Those of the build options that bear on predefined macros.
std::string LanguageOptions(const std::string& options);

// Adds the answers for `names` to `macros`. Runs a tiny kernel on a queue of its own.
absl::Status ProbeMacros(const cl_icd_dispatch& driver, cl_context context, cl_device_id device,
                         const std::string& options, const std::vector<std::string>& names,
                         DeviceMacros& macros);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_MACRO_PROBE_H_
