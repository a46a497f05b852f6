#include "layer/host/heap.h"

#include <dlfcn.h>

#include <cstdlib>

#include "layer/host/address_space.h"

namespace clsan::host {
namespace {

// How far before a pointer the start of its block is looked for.
constexpr size_t kNear = 256;
constexpr size_t kFar = size_t{1} << 32;

}  // namespace

bool Heap::Attach(const preload::Hooks& hooks) {
  preload_ = static_cast<const preload::Interface*>(dlsym(RTLD_DEFAULT, preload::kSymbol));
  if (preload_ == nullptr) dlerror();  // The program must not find this error as its own.
  if (preload_ != nullptr) *preload_->hooks = &hooks;
  return preload_ != nullptr;
}

StackId AllocationOf(const preload::Block& block) {
  return block.allocated_at == 0 ? StackId::kNone : InternStack({block.allocated_at});
}

void Heap::KeepHandle(const void* handle) {
  constexpr size_t kLargestKept = 16 << 10;
  // A block without a site is a sanitizer's, and cannot be held back.
  preload::Block block;
  if (preload_ == nullptr ||
      !preload_->find(reinterpret_cast<uintptr_t>(handle), kNear, /*mark=*/true, block) ||
      block.allocated_at == 0 || block.size > kLargestKept) {
    return;
  }
  released_handles_.insert(block.begin);
}

bool Heap::TakeHandle(const preload::Block& block) {
  constexpr size_t kMaxKept = 256;
  if (released_handles_.erase(block.begin) == 0) return false;
  kept_handles_.push_back(block.begin);
  if (kept_handles_.size() > kMaxKept) {
    std::free(reinterpret_cast<void*>(kept_handles_.front()));
    kept_handles_.pop_front();
  }
  return true;
}

std::optional<HostOverrun> Heap::Measure(Range needed, bool thorough, bool until_freed) const {
  using Limit = HostOverrun::Limit;
  HostOverrun overrun{.needed = needed, .available = needed};
  if (preload::Block block;
      preload_ != nullptr &&
      preload_->find(needed.begin, thorough ? kFar : kNear, until_freed, block)) {
    overrun.available = {block.begin, block.begin + block.size};
    if (overrun.available.end < needed.end) overrun.allocated = AllocationOf(block);
  } else if (const StackFrame frame = thorough ? StackFrame(needed.begin) : StackFrame();
             !frame.empty()) {
    overrun.limit = Limit::kStackFrame;
    overrun.available.end = frame.end();
  } else {
    if (until_freed && preload_ != nullptr) preload_->mark_page(needed.begin);
    overrun.limit = Limit::kMappedPages;
    if (thorough) overrun.available.end = MappedUpTo(needed);
  }
  return overrun.available.end < needed.end ? std::optional(overrun) : std::nullopt;
}

}  // namespace clsan::host
