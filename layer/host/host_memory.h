// Watches the program's own memory for the accesses and frees that no OpenCL call shows.
#ifndef CLSAN_LAYER_HOST_HOST_MEMORY_H_
#define CLSAN_LAYER_HOST_HOST_MEMORY_H_

#include <vector>

#include "layer/host/backings.h"
#include "layer/host/deliveries.h"
#include "layer/host/heap.h"
#include "layer/host/sampler.h"
#include "layer/host/views.h"
#include "layer/host/watches.h"

namespace clsan::host {

// Holds the parts, and passes on what happens outside commands; passage.h follows a command. Needs
// the layer's lock.
class HostMemory {
 public:
  HostMemory(Layer& layer, ProcessReporter& reporter);

  // When the host has seen commands complete, before the program does. May release the lock.
  void SawComplete(StackId call);

  void UserEventSet();

  // Reports a call that names more memory than there is, and returns whether it was all there.
  // With `until_freed`, a later free of the memory is looked into.
  bool CheckBounds(const CallSite& call, Range needed, bool until_freed);

  // Before the driver hears that the program has released `memory`, or freed an SVM block.
  void Released(Memory& memory, const CallSite& call);

  void AfterForkInChild();

  Heap heap;
  Sampler sampler;
  Watches watches;
  Deliveries deliveries;
  Backings backings;
  Views views;

  // Watches of transfers that use the program's memory directly. Each lasts until its command ends.
  std::vector<Ref<Watch>> transfers;

  // Writes behind a user event. The program may fill their sources until it sets the event.
  std::vector<Claim> gated_sources;

 private:
  static bool OnFree(const preload::Block& block, const char* function, const void* frame);
  bool JudgeFree(const preload::Block& block, const char* function, const void* frame);

  Layer& layer_;
  bool sees_frees_;
  uint64_t kept_bytes_ = 0;
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_HOST_MEMORY_H_
