// What OpenCL C's built-in functions do to memory and to the order of work-items.
#ifndef CLSAN_KERNELS_REWRITER_BUILTINS_H_
#define CLSAN_KERNELS_REWRITER_BUILTINS_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "kernels/plan/plan.h"
#include "kernels/plan/polynomial.h"

namespace clsan::kernels {

struct Builtin {
  enum Kind : uint8_t {
    kOther,     // A function of its arguments. What it does through a pointer is unknown.
    kHarmless,  // Takes pointers, but does nothing through them that is checked.
    kGeometry,  // get_global_id and its kin.
    kPerItem,   // Gives each work-item a result that the analysis cannot predict.
    kCast,      // to_global and its kin.
    kBarrier,
    kSubGroupBarrier,
    kFence,
    kCollective,  // The whole work-group must call it.
    kAtomic,      // On its first argument.
    kVectorLoad,
    kVectorStore,
    kSecondResult,  // Stores through its last argument, as sincos does.
    kCopy,
    kWait,
    kImageRead,
    kImageWrite,
    kImageQuery,
  };

  Kind kind = kOther;
  Symbol symbol = kLocalId;       // kGeometry.
  Action action = Action::kRead;  // kAtomic.
  bool counts = false;            // kAtomic: adds or subtracts.
  bool exchanges = false;         // kAtomic: could take a lock.
  bool orders = false;            // kAtomic: is sequentially consistent unless told otherwise.
  int width = 1;                  // Vector loads and stores: the elements accessed,
  int stride = 1;                 // and the elements to one step of the offset.
  bool converts = false;          // They convert to or from half.
};

Builtin ClassifyBuiltin(absl::string_view name);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_BUILTINS_H_
