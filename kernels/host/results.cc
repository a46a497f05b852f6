#include "kernels/host/results.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace clsan::kernels {

void ResultCollector::LeaveOpen(std::unique_ptr<Batch> batch) {
  {
    // Another thread may have opened one on the same queue.
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(open_, batch->queue(), &Batch::queue) == 0) {
      open_.push_back(std::move(batch));
      open_count_ = open_.size();
      return;
    }
  }
  Close(std::move(batch));
}

void ResultCollector::Close(std::unique_ptr<Batch> batch) {
  if (batch == nullptr || batch->empty()) return;
  batch->Close();
  cl_command_queue queue = batch->queue();
  const std::lock_guard lock(mutex_);
  closed_[queue].push_back(std::move(batch));
  ++closed_count_;
}

std::unique_ptr<Batch> ResultCollector::Resume(cl_command_queue queue) {
  const std::lock_guard lock(mutex_);
  const auto it = std::ranges::find(open_, queue, &Batch::queue);
  if (it == open_.end()) return nullptr;
  std::unique_ptr<Batch> batch = std::move(*it);
  open_.erase(it);
  open_count_ = open_.size();
  return batch;
}

std::vector<std::unique_ptr<Batch>> ResultCollector::TakeOpen(
    absl::FunctionRef<bool(const Batch&)> which) {
  std::vector<std::unique_ptr<Batch>> batches;
  const std::lock_guard lock(mutex_);
  for (std::unique_ptr<Batch>& batch : open_) {
    if (which(*batch)) batches.push_back(std::move(batch));
  }
  std::erase(open_, nullptr);
  open_count_ = open_.size();
  return batches;
}

void ResultCollector::CloseObservable(cl_command_queue queue) {
  if (!has_open()) return;
  const auto which = [&](const Batch& batch) {
    return batch.queue() == queue || batch.has_event();
  };
  for (std::unique_ptr<Batch>& batch : TakeOpen(which)) Close(std::move(batch));
}

void ResultCollector::CloseAll() {
  for (std::unique_ptr<Batch>& batch : TakeOpen([](const Batch&) { return true; })) {
    Close(std::move(batch));
  }
  std::vector<std::shared_ptr<Batch>> last;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [queue, batches] : closed_) last.push_back(batches.back());
  }
  for (const std::shared_ptr<Batch>& batch : last) driver_.clFlush(batch->queue());
}

void ResultCollector::Collect(std::chrono::milliseconds patience) {
  using State = Batch::State;
  if (!has_closed()) return;
  if (patience.count() > 0) streak_ = 0;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // The driver is never called with the lock held, so each batch is looked at through a copy.
  const auto next = [&](cl_command_queue& queue, size_t& index) -> std::shared_ptr<Batch> {
    const std::lock_guard lock(mutex_);
    for (auto it = closed_.lower_bound(queue); it != closed_.end(); ++it) {
      if (std::exchange(queue, it->first) != it->first) index = 0;
      if (index < it->second.size()) return it->second[index];
    }
    return nullptr;
  };
  const auto claim = [&](const std::shared_ptr<Batch>& batch) {
    const std::lock_guard lock(mutex_);
    const auto batches = closed_.find(batch->queue());
    if (batches == closed_.end()) return false;
    const auto it = std::ranges::find(batches->second, batch);
    if (it == batches->second.end()) return false;
    batches->second.erase(it);
    if (batches->second.empty()) closed_.erase(batches);
    return true;
  };

  cl_command_queue queue = nullptr;
  size_t index = 0;
  while (const std::shared_ptr<Batch> batch = next(queue, index)) {
    State state = batch->Poll();
    if (state == State::kArriving && patience.count() > 0) driver_.clFlush(queue);
    while (state == State::kArriving && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
      state = batch->Poll();
    }
    if (state < State::kDone) {
      // What follows in order cannot be done either. A caller in a hurry looks no further anyway.
      index = batch->in_order() || patience.count() == 0 ? SIZE_MAX : index + 1;
    } else if (claim(batch)) {
      batch->Deliver(state);
      --closed_count_;
    }
  }
}

}  // namespace clsan::kernels
