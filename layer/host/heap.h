// Where the program's memory ends, and when it is freed.
#ifndef CLSAN_LAYER_HOST_HEAP_H_
#define CLSAN_LAYER_HOST_HEAP_H_

#include <optional>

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

 private:
  const preload::Interface* preload_ = nullptr;
};

StackId AllocationOf(const preload::Block& block);

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_HEAP_H_
