// Where the program's memory ends, and when it is freed.
#ifndef CLSAN_LAYER_HOST_HEAP_H_
#define CLSAN_LAYER_HOST_HEAP_H_

#include <deque>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "layer/preload/preload.h"
#include "rules/host_memory.h"

namespace clsan::host {

// Knows heap blocks only when `clsan run` has preloaded its library.
class Heap {
 public:
  // Connects to that library. Returns whether it is there.
  bool Attach(const preload::Hooks& hooks);

  // What cuts `needed` short, if anything is known to. `thorough` allows system calls and a long
  // search. With `until_freed`, also asks to be told when the memory is freed.
  std::optional<HostOverrun> Measure(Range needed, bool thorough, bool until_freed) const;

  // A loader without layers follows a handle before clsan sees the call. So that it can do that for
  // a dead one too, the heap block of a released handle is kept for a while after the driver frees
  // it.
  void KeepHandle(const void* handle);

  // Whether `block`, which is being freed, is such a one. It is then this class's to free.
  bool TakeHandle(const preload::Block& block);

 private:
  absl::flat_hash_set<uintptr_t> released_handles_;
  std::deque<uintptr_t> kept_handles_;
  const preload::Interface* preload_ = nullptr;
};

StackId AllocationOf(const preload::Block& block);

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_HEAP_H_
