// Checks the launches of one kernel on one device.
#ifndef CLSAN_KERNELS_HOST_CHECKED_KERNEL_H_
#define CLSAN_KERNELS_HOST_CHECKED_KERNEL_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "kernels/host/launch.h"
#include "kernels/host/services.h"
#include "kernels/host/twin_program.h"

namespace clsan::kernels {

// Most addresses and branches follow from a launch's shape and scalar arguments alone. Once such a
// launch has proved clean, its like needs only the hooks that depend on data, which is often none.
// Thread-safe.
class CheckedKernel : public std::enable_shared_from_this<CheckedKernel> {
 public:
  CheckedKernel(Services& services, cl_context context, const Device& device, Plan plan,
                std::string build_options);

  // What the source shows. Has no parameters if `failure` is set.
  const Plan& plan() const { return plan_; }

  // Enqueues a twin in place of the launch. If it returns false instead, the caller must enqueue
  // the original, and the coverage has the reason if that leaves something unchecked.
  bool Enqueue(Launch launch);

 private:
  using Footprints = std::vector<Footprint>;
  using Verdict = std::shared_ptr<const Footprints>;  // Of the repeatable hooks of a clean launch.

  struct Attempt {
    Setup setup;
    std::string signature;  // Empty if the outcome says nothing about other launches.
    Verdict earlier;
    SplitFootprints footprints;  // As far as they are known beforehand.
  };

  std::string WhyUnchecked(const Launch& launch) const;
  std::string Signature(const Launch& launch) const;
  TwinProgram& TwinFor(const Variant& variant);
  absl::Status Submit(Launch& launch, Attempt attempt);
  void Deliver(const Launch& launch, Attempt& attempt, const uint64_t* words);
  void Conclude(const Launch& launch, Attempt& attempt, bool clean);
  bool WouldBeOneTooMany(const Variant& variant);
  void CountChecked();

  Services& services_;
  cl_context context_;
  const Device& device_;
  const Plan plan_;
  const std::string build_options_;
  const std::string title_;  // For the coverage.
  const bool selected_;
  const std::shared_ptr<WorkspacePool> pool_;
  bool all_repeatable_ = true;
  bool any_repeatable_ = false;
  std::once_flag counted_;

  std::mutex twins_mutex_;  // Held while one is built.
  std::map<Variant, std::unique_ptr<TwinProgram>> twins_;

  std::mutex mutex_;
  absl::flat_hash_map<std::string, Verdict> verdicts_;  // By signature.
  uint64_t items_repeated_ = 0;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_CHECKED_KERNEL_H_
