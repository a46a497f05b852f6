#include "kernels/host/inbox.h"

namespace clsan::kernels {
namespace {

constexpr uint64_t kSegmentSize = 512 << 10;
constexpr size_t kSegments = 8;

}  // namespace

Inbox::~Inbox() {
  if (ring_ != nullptr)
    driver_.clEnqueueUnmapMemObject(queue_.get(), buffer_.get(), ring_, 0, nullptr, nullptr);
}

// Never waits: the caller may be a callback on the driver's only thread.
bool Inbox::IsMapped() {
  if (mapped_ || device_.cpu) return mapped_;
  std::call_once(started_, [this] {
    constexpr uint64_t kSize = kSegments * kSegmentSize;
    queue_ = {driver_.clCreateCommandQueue(context_, device_.id, 0, nullptr),
              {driver_.clReleaseCommandQueue}};
    buffer_ = {driver_.clCreateBuffer(context_, CL_MEM_ALLOC_HOST_PTR, kSize, nullptr, nullptr),
               {driver_.clReleaseMemObject}};
    if (queue_ == nullptr || buffer_ == nullptr) return;
    cl_event mapping = nullptr;
    ring_ = static_cast<char*>(driver_.clEnqueueMapBuffer(queue_.get(), buffer_.get(), CL_FALSE,
                                                          CL_MAP_WRITE_INVALIDATE_REGION, 0, kSize,
                                                          0, nullptr, &mapping, nullptr));
    if (ring_ == nullptr) return;
    mapping_ = {mapping, {driver_.clReleaseEvent}};
    driver_.clFlush(queue_.get());
    for (size_t i = 0; i < kSegments; ++i) {
      segments_.emplace_back(ring_ + i * kSegmentSize, [](char*) {});
    }
  });
  return mapped_ = ring_ != nullptr && StatusOf(driver_, mapping_) == CL_COMPLETE;
}

std::shared_ptr<char[]> Inbox::Allocate(uint64_t size) {
  if (size <= kSegmentSize && IsMapped()) {
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < kSegments && used_ + size > kSegmentSize; ++i) {
      if (segments_[i].use_count() > 1) continue;
      current_ = i;
      used_ = 0;
    }
    if (used_ + size <= kSegmentSize) {
      used_ += size;
      return {segments_[current_], &segments_[current_][used_ - size]};
    }
  }
  return std::make_shared_for_overwrite<char[]>(size);
}

}  // namespace clsan::kernels
