// Launches whose results are still on the device, or on their way from it.
#ifndef CLSAN_KERNELS_HOST_RESULTS_H_
#define CLSAN_KERNELS_HOST_RESULTS_H_

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/host/batch.h"

namespace clsan::kernels {

// A program can learn that a launch without an event is complete only through another call on its
// queue, so its batch can stay open until then. One with events must be closed before any call that
// could look at them. Results are polled for rather than called back, so nothing of ours runs on a
// driver's thread. Thread-safe.
class ResultCollector {
 public:
  explicit ResultCollector(const cl_icd_dispatch& driver) : driver_(driver) {}

  // Takes over a batch: for more launches to join, or to fetch its results now.
  void LeaveOpen(std::unique_ptr<Batch> batch);
  void Close(std::unique_ptr<Batch> batch);

  // Hands out the queue's open batch, or null.
  std::unique_ptr<Batch> Resume(cl_command_queue queue);

  // Closes the batch of `queue`, which may be null, and all that have events.
  void CloseObservable(cl_command_queue queue);

  // Counts a launch. Returns whether many have gone by since the program last waited for any.
  bool IsStreaming() { return ++streak_ > Batch::kMaxLaunches; }

  // Closes and flushes all.
  void CloseAll();

  bool has_open() const { return open_count_ != 0; }
  bool has_closed() const { return closed_count_ != 0; }

  // Delivers the results that have arrived. Those of a kernel that has finished are given
  // `patience` to arrive; an unfinished kernel is never waited for.
  void Collect(std::chrono::milliseconds patience);

 private:
  std::vector<std::unique_ptr<Batch>> TakeOpen(absl::FunctionRef<bool(const Batch&)> which);

  const cl_icd_dispatch& driver_;
  std::atomic<size_t> streak_ = 0;
  std::atomic<size_t> open_count_ = 0;
  std::atomic<size_t> closed_count_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Batch>> open_;
  std::map<cl_command_queue, std::deque<std::shared_ptr<Batch>>> closed_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_RESULTS_H_
