// The device buffers in which twins keep their results and shadow cells.
#ifndef CLSAN_KERNELS_HOST_WORKSPACES_H_
#define CLSAN_KERNELS_HOST_WORKSPACES_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/host/driver.h"
#include "kernels/host/inbox.h"

namespace clsan::kernels {

// One fill serves many small launches. Each takes a page for its results from the front of the
// zeroes, so that one read can fetch them all, and its shadow from the back.
struct Workspace {
  uint64_t room() const { return back - front; }

  Owned<cl_mem> buffer;
  uint64_t size = 0;
  uint64_t front = 0;  // The bytes between these are still zero.
  uint64_t back = 0;
  // The in-order queue whose launches are using it. Its next launch can use it too.
  cl_command_queue shared_by = nullptr;
};

// What an in-order queue's fill zeroes beyond the needs of one launch.
inline constexpr uint64_t kSpareBytes = 512 << 10;

// For one device in one context. Thread-safe.
class WorkspacePool {
 public:
  WorkspacePool(const cl_icd_dispatch& driver, cl_context context, const Device& device)
      : inbox(driver, context, device),
        driver_(driver),
        context_(context),
        budget_(device.global_memory / 4),
        max_allocation_(device.max_allocation) {}

  // A workspace is in use while a pointer to it exists. `in_order` is the launch's queue if that is
  // in order, and else null. Returns null if there is no room.
  std::shared_ptr<Workspace> Take(uint64_t size, cl_command_queue in_order);

  // Says that the commands that use it are all enqueued, so that others may line up behind them.
  void Share(Workspace& workspace, cl_command_queue in_order);

  // For a workspace that some command may still write at any time.
  void Discard(const Workspace& workspace);

  // Frees idle workspaces that would crowd the program's own buffers.
  void Shrink();

  // All that clsan has made in the context for this device.
  size_t objects();

  Inbox inbox;
  std::atomic<size_t> programs = 0;  // The twins that use the pool, as they count themselves.

 private:
  std::vector<std::shared_ptr<Workspace>> RemoveIdle(uint64_t keep);

  const cl_icd_dispatch& driver_;
  cl_context context_;
  const uint64_t budget_;
  const uint64_t max_allocation_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Workspace>> all_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_WORKSPACES_H_
