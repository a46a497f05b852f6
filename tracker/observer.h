// The facts that the tracker hands to the rules.
#ifndef CLSAN_TRACKER_OBSERVER_H_
#define CLSAN_TRACKER_OBSERVER_H_

#include <cstdint>

#include "tracker/conflicts.h"
#include "tracker/kernel.h"

namespace clsan {

// A use of an object that the program holds no reference to.
struct StaleUse {
  const Object& object;
  CallSite call;
  bool is_release = false;
  const Kernel* kernel = nullptr;  // If the object is an argument of a kernel being launched.
  uint32_t argument = 0;
};

// Each hook stands for something unusual, so none is called in the course of a clean run.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void OnConflict(const Conflict&) {}

  // The driver gave `later` addresses that `earlier`, a mapping of other storage, still has.
  virtual void OnSharedAddress(const Mapping& /*earlier*/, const Mapping& /*later*/) {}
  virtual void OnUnmatchedUnmap(const Memory&, uint64_t /*pointer*/, const CallSite&) {}
  virtual void OnUnmapBeforeMap(const Mapping&) {}

  // The mapping's object is gone, or else the program is ending.
  virtual void OnMappingLeft(const Mapping&) {}

  // A command uses an object whose host memory `other`, which has been used too, also has.
  virtual void OnBackingShared(const Access&, const Memory& /*other*/) {}

  // A command uses an object that another API has.
  virtual void OnUnacquiredUse(const Access&) {}

  // The host is about to block on something that needs `producer`, which was never flushed.
  virtual void OnUnflushedWait(const CallSite& /*wait*/, const Command& /*producer*/,
                               const Command& /*consumer*/) {}

  // The last reference to an unset user event is gone while commands wait for it.
  virtual void OnGateAbandoned(const Event&) {}

  // A transfer to the host, or a map for reading, covers bytes that nothing has written.
  virtual void OnUnwrittenRead(const Access&, Range /*first_run*/, bool /*all_of_them*/) {}

  virtual void OnStaleUse(const StaleUse&) {}

  // At exit: `count` objects made at the same place as `example` still have references.
  virtual void OnObjectsLeft(const Object& /*example*/, uint64_t /*count*/) {}

  virtual void OnArgumentClash(const Kernel&, const ArgumentClash&) {}
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_OBSERVER_H_
