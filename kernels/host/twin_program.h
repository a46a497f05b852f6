// One twin, built by the driver.
#ifndef CLSAN_KERNELS_HOST_TWIN_PROGRAM_H_
#define CLSAN_KERNELS_HOST_TWIN_PROGRAM_H_

#include <mutex>
#include <string>
#include <vector>

#include "kernels/host/batch.h"
#include "kernels/host/driver.h"
#include "kernels/host/launch.h"
#include "kernels/host/setup.h"

namespace clsan::kernels {

// Thread-safe.
class TwinProgram {
 public:
  TwinProgram(const cl_icd_dispatch& driver, cl_context context, const Device& device,
              const Plan& plan, const Variant& variant, const std::string& source,
              std::string options);

  // Why the driver could not build it.
  const absl::Status& status() const { return program_.status(); }

  // Enqueues it in place of the launch, and returns the driver's answer.
  cl_int Enqueue(const Launch& launch, const Setup& setup, const Place& place, cl_event* event);

 private:
  cl_int SetArguments(cl_kernel kernel, const Launch& launch, const Setup& setup,
                      const Place& place) const;

  const cl_icd_dispatch& driver_;
  const Plan& plan_;
  const std::vector<ExtraParameter> extras_;
  absl::StatusOr<Owned<cl_program>> program_;
  std::mutex mutex_;
  std::vector<Owned<cl_kernel>> idle_;  // A launch has one to itself while it sets arguments.
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_TWIN_PROGRAM_H_
