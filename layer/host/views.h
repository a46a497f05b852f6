// Watches mappings: before their map has finished, while they are open, and after their unmap.
#ifndef CLSAN_LAYER_HOST_VIEWS_H_
#define CLSAN_LAYER_HOST_VIEWS_H_

#include <CL/cl.h>

#include <deque>
#include <vector>

#include "layer/host/deliveries.h"

namespace clsan::host {

// Where it can, the program gets a *proxy* in place of the driver's pointer: a copy in pages of
// clsan's own, which can be protected whole and kept out of use after the unmap. A pointer that the
// specification fixes, or that is pinned for speed, is watched where it is.
class Views {
 public:
  Views(Layer& layer, Watches& watches, Deliveries& deliveries)
      : layer_(layer), watches_(watches), deliveries_(deliveries) {}

  bool HasRoom() const;

  // Starts watching a mapping that the driver has just made, and returns the pointer for the
  // program. `event` is a reference, now this class's, to the event of a non-blocking map.
  uint64_t Open(Mapping& mapping, const Region& addresses, cl_event event, uint32_t rotation);

  // The open mapping whose proxy holds `address`, or null.
  const Mapping* ProxyAt(uint64_t address) const;

  // Before the unmap goes to the driver. If transfers are still to write the proxy, returns the
  // copy that must follow them.
  Ref<Delivery> BeginClose(const Mapping& mapping, StackId call);
  void Close(const Mapping& mapping);

  // For an unmap that comes when commands are no longer followed. If `pointer` is a proxy's, gives
  // the driver's pointer and the copy to make before the unmap. Allocates nothing.
  struct Abandoned {
    uint64_t pointer;
    Ref<Delivery> copy;
  };
  Abandoned Abandon(uint64_t pointer);

  // Programs that run commands on a mapped object are wrong, but often work because the driver
  // shares its memory. These keep such a program's results as they were.
  void WriteBack(const Memory& memory);
  void RefreshAfter(const Access& write);

  // When the host has seen commands complete.
  void Update();

  // An object on `root` has been released, perhaps while mapped.
  void Released(const Memory& root, StackId call);

 private:
  struct View;

  Ref<View> Find(const Mapping& mapping) const;
  void GuardOpen(View& view);
  void Quarantine(const Ref<View>& view);

  Layer& layer_;
  Watches& watches_;
  Deliveries& deliveries_;
  std::vector<Ref<View>> open_;
  std::vector<Ref<View>> closing_;  // Unmapped, but transfers still use the proxy.
  std::deque<Ref<View>> quarantine_;
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_VIEWS_H_
