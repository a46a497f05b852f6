// Checks the launches of one kernel on one device.
#ifndef CLSAN_KERNELS_HOST_CHECKED_KERNEL_H_
#define CLSAN_KERNELS_HOST_CHECKED_KERNEL_H_

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kernels/host/launch.h"
#include "kernels/host/precedents.h"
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
  ~CheckedKernel();

  // What the source shows. Has no parameters if `failure` is set.
  const Plan& plan() const { return plan_; }

  // Enqueues a twin in place of the launch. If it returns false instead, the caller must enqueue
  // the original, and the coverage has the reason if that leaves something unchecked.
  bool Enqueue(Launch launch);

 private:
  // These three return what Enqueue() does.
  bool EnqueueNew(Launch& launch, const std::string& signature, const Verdict& earlier);
  bool LeaveUnchecked(const Launch& launch, absl::string_view why);
  bool RunProved(const Launch& launch, const Preparation& prepared);

  std::string WhyUnchecked(const Launch& launch) const;
  TwinProgram& TwinFor(const Variant& variant);
  absl::Status Submit(Launch& launch, std::shared_ptr<const Preparation> prepared, bool is_new);
  void Deliver(const Launch& launch, const Preparation& prepared, const char* page);
  void Conclude(const Launch& launch, const Preparation& prepared, SplitFootprints footprints,
                bool clean);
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
  std::once_flag counted_, lacks_votes_;

  std::mutex twins_mutex_;  // Held while one is built.
  std::map<Variant, TwinProgram*> twins_;
  std::map<std::pair<uint64_t, int>, TwinProgram> programs_;  // By text and register limit.

  Precedents precedents_;
  std::atomic<uint64_t> items_repeated_ = 0;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_CHECKED_KERNEL_H_
