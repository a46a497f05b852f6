// Launches whose results are still on their way from the device.
#ifndef CLSAN_KERNELS_HOST_RESULTS_H_
#define CLSAN_KERNELS_HOST_RESULTS_H_

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/host/driver.h"

namespace clsan::kernels {

struct PendingResults {
  Owned<cl_command_queue> queue;
  bool in_order = true;
  Owned<cl_event> kernel;  // Null if the program can only see it complete by waiting for more.
  Owned<cl_event> read;    // Of `words`.
  std::vector<uint64_t> words;
  // Gets null if the launch failed.
  std::function<void(const uint64_t* words)> deliver;
};

// Results are polled for rather than called back, so nothing of ours runs on a driver's thread.
// Thread-safe.
class ResultCollector {
 public:
  explicit ResultCollector(const cl_icd_dispatch& driver) : driver_(driver) {}

  void Add(std::unique_ptr<PendingResults> results);
  bool empty() const { return count_ == 0; }

  // Delivers the results that have arrived. Those of a kernel that has finished are given
  // `patience` to arrive; an unfinished kernel is never waited for.
  void Collect(std::chrono::milliseconds patience);

 private:
  enum class State : uint8_t { kRunning, kArriving, kDone };

  State StateOf(const PendingResults& results) const;

  const cl_icd_dispatch& driver_;
  std::atomic<size_t> count_ = 0;
  std::mutex mutex_;
  std::map<cl_command_queue, std::deque<std::shared_ptr<PendingResults>>> by_queue_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_RESULTS_H_
