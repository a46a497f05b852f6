#include "kernels/host/results.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace clsan::kernels {

void ResultCollector::Add(std::unique_ptr<PendingResults> results) {
  const std::lock_guard lock(mutex_);
  cl_command_queue queue = results->queue.get();
  by_queue_[queue].push_back(std::move(results));
  ++count_;
}

ResultCollector::State ResultCollector::StateOf(const PendingResults& results) const {
  if (StatusOf(driver_, results.read) <= CL_COMPLETE) return State::kDone;
  return results.kernel && StatusOf(driver_, results.kernel) == CL_COMPLETE ? State::kArriving
                                                                            : State::kRunning;
}

void ResultCollector::Collect(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // The driver is never called with the lock held, so each launch is looked at through a copy.
  const auto next = [&](cl_command_queue& queue, size_t& index) -> std::shared_ptr<PendingResults> {
    const std::lock_guard lock(mutex_);
    for (auto it = by_queue_.lower_bound(queue); it != by_queue_.end(); ++it) {
      if (std::exchange(queue, it->first) != it->first) index = 0;
      if (index < it->second.size()) return it->second[index];
    }
    return nullptr;
  };
  const auto claim = [&](const std::shared_ptr<PendingResults>& results) {
    const std::lock_guard lock(mutex_);
    const auto launches = by_queue_.find(results->queue.get());
    if (launches == by_queue_.end()) return false;
    const auto it = std::ranges::find(launches->second, results);
    if (it == launches->second.end()) return false;
    launches->second.erase(it);
    if (launches->second.empty()) by_queue_.erase(launches);
    return true;
  };

  cl_command_queue queue = nullptr;
  size_t index = 0;
  while (const std::shared_ptr<PendingResults> results = next(queue, index)) {
    State state = StateOf(*results);
    if (state == State::kArriving && patience.count() > 0) driver_.clFlush(queue);
    while (state == State::kArriving && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
      state = StateOf(*results);
    }
    if (state != State::kDone) {
      // What follows in order cannot be done either. A caller in a hurry looks no further anyway.
      index = results->in_order || patience.count() == 0 ? SIZE_MAX : index + 1;
    } else if (claim(results)) {
      const bool succeeded =
          StatusOf(driver_, results->read) == CL_COMPLETE &&
          (!results->kernel || StatusOf(driver_, results->kernel) == CL_COMPLETE);
      results->deliver(succeeded ? results->words.data() : nullptr);
      --count_;
    }
  }
}

}  // namespace clsan::kernels
