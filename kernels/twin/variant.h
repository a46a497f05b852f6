// The choices that turn a Plan into one twin, and what follows from them.
#ifndef CLSAN_KERNELS_TWIN_VARIANT_H_
#define CLSAN_KERNELS_TWIN_VARIANT_H_

#include <compare>
#include <cstdint>
#include <vector>

#include "kernels/plan/plan.h"

namespace clsan::kernels {

struct ObjectChecks {
  int grain = 0;       // A shadow cell covers 1 << grain bytes. Zero for no shadow.
  bool unset = false;  // Look for reads of what has no value.
  bool forbid_reads = false;
  bool forbid_writes = false;
  bool interior = false;  // The argument points into the middle of its allocation.
  bool ragged = false;    // It ends in the middle of an element.

  auto operator<=>(const ObjectChecks&) const = default;
};

struct Variant {
  bool full = false;    // Check barriers, copies and private variables, besides bounds.
  bool repeat = false;  // An earlier launch has vouched for the repeatable hooks.
  std::vector<ObjectChecks> objects;
  std::vector<bool> proven;            // By hook: it needs no bounds check, footprint or vote.
  bool first_group_only = false;       // The others would do just the same to local memory.
  bool local_cells_in_global = false;  // For want of local memory.
  bool local_slack = false;            // Each local argument has kLocalSlack bytes to spare.
  bool wide = false;                   // Some buffer is too large for 32-bit offsets.
  bool cpu = false;
  bool serial = false;  // The items of a group take turns on one thread.
  bool atomic_cells = false;
  int max_registers = 0;  // For NVIDIA's compiler, so that a large group still fits.

  auto operator<=>(const Variant&) const = default;
};

// Which hooks do anything. If none does, the twin would be the original.
std::vector<bool> LiveHooks(const Plan& plan, const Variant& variant);

// PoCL copies all that follows a conditional barrier, so its compile time is exponential in the
// number of votes once a split group can skip them.
bool HasTooManyVotes(const Plan& plan, bool serial);

// Whether some vote could turn out split.
bool NeedsVotes(const Plan& plan, const Variant& variant);

// The number that each hook leaves in shadow cells.
std::vector<uint32_t> CellTags(const Plan& plan);

// Whether a hook leaves a hash of the value that it stores.
bool HashesValue(const Hook& hook);

// Whether the host gets to know which bytes of the object are touched.
bool IsMeasured(const Object& object);

// A parameter that a twin has beyond the original's.
struct ExtraParameter {
  enum Kind : uint8_t {
    kWorkspace,   // A buffer.
    kPage,        // uint: where in it the launch's page starts, in words.
    kSpan,        // uint: the group size, or zero if the driver chooses it.
    kSize,        // ulong: of the object.
    kImageSize,   // uint4: its width, height, depth and layers.
    kBefore,      // ulong: the object's bytes before the pointer.
    kCells,       // ulong: the index of its first cell, in the workspace or among the local cells.
    kRanges,      // ulong8: where its ranges without a value begin and end.
    kLocalCount,  // ulong: the local cells of one group.
    kLocalCells,  // Local memory for them; or ulong: the index of the first in the workspace.
  };
  Kind kind = kWorkspace;
  int object = 0;
};
std::vector<ExtraParameter> ExtraParameters(const Plan& plan, const Variant& variant);

// The parts of a launch's page of results, in bytes. It starts with the Header.
struct Layout {
  Layout(const Plan& plan, const Variant& variant);

  // Of the Bounds of one object within a stripe.
  static uint64_t BoundsOffset(int object, bool writes, bool repeatable);

  uint64_t sink_size;   // Then come so many zeroes for bad loads, and as much room for bad stores.
  uint64_t footprints;  // Where they start.
  uint64_t stripes;     // Copies of the footprints. Each group uses one.
  uint64_t stripe_size;
};

inline uint64_t RoundUp(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_TWIN_VARIANT_H_
