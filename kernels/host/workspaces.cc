#include "kernels/host/workspaces.h"

#include <algorithm>
#include <utility>

namespace clsan::kernels {
namespace {

constexpr uint64_t kMinSize = 16 << 10;
// Launches in flight on out-of-order queues need one each.
constexpr size_t kMaxWorkspaces = 1024;
constexpr size_t kMaxIdle = 16;

}  // namespace

std::shared_ptr<Workspace> WorkspacePool::Take(uint64_t size, cl_command_queue in_order) {
  std::vector<std::shared_ptr<Workspace>> unsuitable;
  {
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<Workspace>& workspace : all_) {
      const bool free =
          workspace.use_count() == 1 || (in_order != nullptr && workspace->shared_by == in_order);
      if (!free || workspace->size < size) continue;
      workspace->shared_by = nullptr;
      return workspace;
    }
    unsuitable = RemoveIdle(0);
    uint64_t total = size;
    for (const std::shared_ptr<Workspace>& workspace : all_) total += workspace->size;
    if ((total > budget_ && size > kSpareBytes) || all_.size() >= kMaxWorkspaces) return nullptr;
  }
  unsuitable.clear();

  size = std::max(
      {size, kMinSize,
       in_order != nullptr ? std::min(size + kSpareBytes, max_allocation_ & -kMinSize) : 0});
  Owned<cl_mem> buffer(driver_.clCreateBuffer(context_, CL_MEM_READ_WRITE, size, nullptr, nullptr),
                       {driver_.clReleaseMemObject});
  if (!buffer) return nullptr;
  auto workspace = std::make_shared<Workspace>(Workspace{std::move(buffer), size});
  const std::lock_guard lock(mutex_);
  all_.push_back(workspace);
  return workspace;
}

void WorkspacePool::Share(Workspace& workspace, cl_command_queue in_order) {
  const std::lock_guard lock(mutex_);
  workspace.shared_by = in_order;
}

void WorkspacePool::Discard(const Workspace& workspace) {
  const std::lock_guard lock(mutex_);
  std::erase_if(all_, [&](const auto& other) { return other.get() == &workspace; });
}

void WorkspacePool::Shrink() {
  std::vector<std::shared_ptr<Workspace>> surplus;  // Released once the lock is.
  const std::lock_guard lock(mutex_);
  surplus = RemoveIdle(budget_ / 4);
}

size_t WorkspacePool::objects() {
  const std::lock_guard lock(mutex_);
  return all_.size() + inbox.objects() + programs;
}

std::vector<std::shared_ptr<Workspace>> WorkspacePool::RemoveIdle(uint64_t keep) {
  std::vector<std::shared_ptr<Workspace>> removed;
  size_t kept = 0;
  for (std::shared_ptr<Workspace>& workspace : all_) {
    if (workspace.use_count() > 1) continue;
    if (workspace->size <= keep && ++kept <= kMaxIdle) {
      keep -= workspace->size;
    } else {
      removed.push_back(std::move(workspace));
    }
  }
  std::erase(all_, nullptr);
  return removed;
}

}  // namespace clsan::kernels
