// The device buffers in which twins keep their results and shadow cells.
#ifndef CLSAN_KERNELS_HOST_WORKSPACES_H_
#define CLSAN_KERNELS_HOST_WORKSPACES_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/host/driver.h"

namespace clsan::kernels {

struct Workspace {
  Owned<cl_mem> buffer;
  uint64_t size = 0;
  // The in-order queue whose launches are using it. Its next launch can use it too.
  cl_command_queue shared_by = nullptr;
};

// For one device in one context. Thread-safe.
class WorkspacePool {
 public:
  WorkspacePool(const cl_icd_dispatch& driver, cl_context context, const Device& device)
      : driver_(driver), context_(context), budget_(device.global_memory / 4) {}

  // A workspace is in use while a pointer to it exists. `in_order` is the launch's queue if that is
  // in order, and else null. Returns null if there is no room.
  std::shared_ptr<Workspace> Take(uint64_t size, cl_command_queue in_order);

  // Says that the launch's commands are all enqueued, so that others may line up behind them.
  void Share(Workspace& workspace, cl_command_queue in_order);

  // For a workspace that some command may still write at any time.
  void Discard(const Workspace& workspace);

  // Frees idle workspaces that would crowd the program's own buffers.
  void Shrink();

 private:
  std::vector<std::shared_ptr<Workspace>> RemoveIdle(uint64_t keep);

  const cl_icd_dispatch& driver_;
  cl_context context_;
  const uint64_t budget_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Workspace>> all_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_WORKSPACES_H_
