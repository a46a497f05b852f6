// Host memory for the results of twins to be read into.
#ifndef CLSAN_KERNELS_HOST_INBOX_H_
#define CLSAN_KERNELS_HOST_INBOX_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/host/driver.h"

namespace clsan::kernels {

// A small read takes NVIDIA's driver ten times as long if its target is not pinned, so a device
// other than a CPU gets a mapped buffer, used as a ring. For one device in one context.
// Thread-safe.
class Inbox {
 public:
  Inbox(const cl_icd_dispatch& driver, cl_context context, const Device& device)
      : driver_(driver), context_(context), device_(device) {}
  ~Inbox();

  // It must be let go before the Inbox is. It is ordinary memory while the ring is full.
  std::shared_ptr<char[]> Allocate(uint64_t size);

  // The objects that it has made in the context.
  size_t objects() const { return (queue_ != nullptr ? 1 : 0) + (buffer_ != nullptr ? 1 : 0); }

 private:
  bool IsMapped();

  const cl_icd_dispatch& driver_;
  cl_context context_;
  const Device& device_;
  std::once_flag started_;
  Owned<cl_command_queue> queue_;
  Owned<cl_mem> buffer_;
  Owned<cl_event> mapping_;
  char* ring_ = nullptr;
  std::atomic<bool> mapped_ = false;

  std::mutex mutex_;
  std::vector<std::shared_ptr<char[]>> segments_;  // Each is in use while it is shared.
  size_t current_ = 0;
  uint64_t used_ = 0;  // Of the current segment.
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_INBOX_H_
