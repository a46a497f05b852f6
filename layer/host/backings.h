// Watches the host memory behind CL_MEM_USE_HOST_PTR objects and coarse SVM while it is not mapped,
// and that of pinned buffers after an unmap.
#ifndef CLSAN_LAYER_HOST_BACKINGS_H_
#define CLSAN_LAYER_HOST_BACKINGS_H_

#include <optional>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "layer/host/sampler.h"
#include "layer/host/watches.h"

namespace clsan::host {

// A CPU device works in this very memory, so it can be protected only while no command uses it.
class Backings {
 public:
  Backings(Layer& layer, Watches& watches, Sampler& sampler)
      : layer_(layer), watches_(watches), sampler_(sampler) {}

  void Add(Memory& root);

  // Before the driver gets a call that may move the root's contents.
  void Yield(const Memory& root, StackId call);

  // Before the driver gets a command that uses the root. `own_transfer` is a read or write
  // between the object and its own backing, the other sanctioned way to make the two agree.
  void Used(const Access& access, bool own_transfer);
  void Unmapped(const Mapping& mapping);

  // When the host has seen commands complete.
  void WatchIdle(StackId call);

  // When the program has released an object on the root, or freed the SVM block.
  void Released(Memory& root, const CallSite& call);

  // The claim of an object, live or still in use, on memory that the program is freeing.
  std::optional<Claim> Freeing(Range addresses, const HostFree& free);

 private:
  struct State {
    Claim claim;  // With a command once the device has used the memory.
    StackFrame frame;
    bool device_wrote = false;
    Ref<Watch> watch;

    // These are hazards only if the device uses the memory again.
    std::optional<HostAccess> written;
    std::optional<HostFree> freed;
  };

  void AwaitIdle(State& state);
  void Guard(State& state, bool idle, StackId site);

  Layer& layer_;
  Watches& watches_;
  Sampler& sampler_;
  absl::node_hash_map<const Memory*, State> states_;
  std::vector<State*> busy_;
  RangeIndex<Claim> released_;  // Released while commands were still to use them.
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_BACKINGS_H_
