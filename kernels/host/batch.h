// Consecutive launches of twins on one queue, whose results one read fetches.
#ifndef CLSAN_KERNELS_HOST_BATCH_H_
#define CLSAN_KERNELS_HOST_BATCH_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "kernels/host/workspaces.h"

namespace clsan::kernels {

// Where one launch may keep its results and its shadow, as offsets in bytes. Both start as zeroes.
struct Place {
  cl_mem buffer = nullptr;
  uint64_t page = 0;
  uint64_t shadow = 0;
  cl_event zeroed = nullptr;  // If not null, the launch must wait for it.
};

// Gets a launch's page, or null if the launch failed.
using Delivery = std::function<void(const char* page)>;

class Batch {
 public:
  enum class State : uint8_t { kRunning, kArriving, kDone, kFailed };
  static constexpr size_t kMaxLaunches = 64;

  // With room for one launch that needs `bytes` at least.
  static absl::StatusOr<std::unique_ptr<Batch>> Open(const cl_icd_dispatch& driver,
                                                     std::shared_ptr<WorkspacePool> pool,
                                                     cl_command_queue queue, uint64_t bytes);
  ~Batch();

  cl_command_queue queue() const { return queue_.get(); }
  bool in_order() const { return in_order_; }
  bool has_event() const { return kernel_ != nullptr; }
  bool empty() const { return launches_.empty(); }

  // Whether a launch that needs so many bytes can join.
  bool HasRoom(uint64_t bytes) const;

  Place Allot(uint64_t page_size, uint64_t shadow_size);

  // For the launch just enqueued at `place`. `kernel` is its event, if it has one.
  void Add(const Place& place, Owned<cl_event> kernel, Delivery delivery);

  // Enqueues the read. No more launches can join.
  void Close();

  // These are for a closed batch. kArriving means that only the read is unfinished.
  State Poll() const;
  void Deliver(State state);

 private:
  Batch(const cl_icd_dispatch& driver, std::shared_ptr<WorkspacePool> pool, cl_command_queue queue);

  const cl_icd_dispatch& driver_;
  const std::shared_ptr<WorkspacePool> pool_;
  const Owned<cl_command_queue> queue_;
  const bool in_order_;
  std::shared_ptr<Workspace> workspace_;
  bool finished_ = false;  // Or else some command may still write the workspace, or the pages.
  uint64_t first_page_ = 0;
  std::vector<std::pair<uint64_t, Delivery>> launches_;  // With their pages.
  Owned<cl_event> zeroed_, kernel_, read_;
  std::shared_ptr<char[]> pages_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_BATCH_H_
