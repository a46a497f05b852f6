// What every OpenCL object has in common: a name for reports, and a lifetime.
#ifndef CLSAN_TRACKER_OBJECT_H_
#define CLSAN_TRACKER_OBJECT_H_

#include <cstdint>

#include "support/stack.h"
#include "tracker/ref.h"

namespace clsan {

enum class ObjectKind : uint8_t {
  kDevice,
  kContext,
  kQueue,
  kMemory,
  kProgram,
  kKernel,
  kEvent,
  kSampler,
  kSvm,
};
inline constexpr int kObjectKinds = 9;

// A call that the program made.
struct CallSite {
  const char* function = "";
  StackId stack = StackId::kNone;
};

struct Object : Counted {
  ObjectKind kind = ObjectKind::kContext;
  const void* handle = nullptr;
  uint64_t number = 0;  // Counts from 1 within its kind.
  CallSite created;
  CallSite released;  // The release of the program's last reference.
  StackId last_retained = StackId::kNone;

  uint32_t references = 1;  // The program's own.
  uint32_t holders = 0;     // The live objects that have this one as their parent.
  Ref<Object> parent;       // Kept alive by this object: an event's queue, a kernel's program.

  // Made out of clsan's sight, so its references cannot be counted.
  bool adopted = false;

  Ref<Object> next_in_bucket;  // HandleTable's.

  bool alive() const { return references > 0 || holders > 0; }
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_OBJECT_H_
