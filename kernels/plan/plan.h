// What the rewriter has found out about one kernel, and the kernel's text with a hook at every
// place worth checking. The host defines the hooks, to suit each launch.
#ifndef CLSAN_KERNELS_PLAN_PLAN_H_
#define CLSAN_KERNELS_PLAN_PLAN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/plan/output.h"
#include "kernels/plan/polynomial.h"
#include "kernels/plan/script.h"
#include "kernels/plan/source.h"

namespace clsan::kernels {

enum class Space : uint8_t { kPrivate, kGlobal, kConstant, kLocal, kGeneric, kImage };

// The keyword for an address space, which is empty for the generic one.
inline const char* Qualifier(Space space) {
  constexpr const char* kKeywords[] = {"__private", "__global", "__constant", "__local", "", ""};
  return kKeywords[static_cast<int>(space)];
}

struct Parameter {
  std::string name;
  int object = -1;         // For a pointer or an image.
  bool is_signed = false;  // For an integer.
  bool steers = false;     // Its value decides what a repeatable hook does, or a proof.
};

// Storage that accesses are checked against: a kernel argument's, or a variable's.
struct Object {
  std::string name;
  Space space = Space::kPrivate;
  int parameter = -1;         // Or else it is a variable,
  uint64_t size = 0;          // of so many bytes.
  uint64_t element_size = 1;  // Of its declared type, for turning offsets into indices.
  bool read = false;
  bool written = false;
  bool staged = false;        // Something read from it is stored to local memory.
  bool opaque = false;        // Is used in ways that no hook sees.
  bool tracks_unset = false;  // Can start without a value, and hooks see exactly what is written.
};

// Whether its size is the same for all launches with one shape of group, and no other group writes
// it.
inline bool IsGroupsOwn(const Object& object) {
  return object.space == Space::kLocal || object.parameter < 0;
}

enum class Action : uint8_t { kRead, kWrite, kUpdate, kAtomicRead, kAtomicWrite, kAtomicUpdate };

inline bool Reads(Action action) {
  return action != Action::kWrite && action != Action::kAtomicWrite;
}
inline bool Writes(Action action) {
  return action != Action::kRead && action != Action::kAtomicRead;
}
inline bool IsAtomic(Action action) { return action >= Action::kAtomicRead; }

// How the text calls hook N, as clsan_hook_N(clsan, ...).
enum class Form : uint8_t {
  kLoad,         // (pointer), giving the value.
  kStore,        // (pointer, value), giving the value.
  kVectorStore,  // (pointer, value), in place of vstoreN.
  kRedirect,     // (pointer), giving it back or, if it is bad, a harmless one.
  kImage,        // In place of an image function, with its arguments. For a read with a sampler,
                 // which has no `builtin`: (image, coordinates), giving those back.
  kCopy,         // In place of an asynchronous copy, with its arguments. Describes the destination.
  kCopySource,   // Not called. Follows a kCopy, and describes its source.
  kWait,         // (), before wait_group_events.
  kBarrier,      // In place of a barrier, with its arguments.
  kCollective,   // (), before a function that the whole group must call.
  kVote,         // (condition), giving it back. clsan_rejoin_N(clsan) ends what it controls.
  kUse,          // (is_set), before a read of a variable that may have no value.
};

struct Hook {
  Form form = Form::kLoad;
  SourceLine line;
  std::string function;
  std::string expression;
  // What it does follows from the launch's shape and steering parameters, whatever memory holds.
  bool repeatable = false;
  bool same_in_all_groups = false;  // Repeatable, and not dependent on the group's id.

  // Accesses.
  Action action = Action::kRead;
  Space space = Space::kPrivate;   // Of the pointer.
  std::vector<int> objects;        // Where it may point.
  bool open = false;               // It may also point to storage that is no Object.
  Formula address;                 // The pointer's offset in its only object.
  std::vector<Comparison> guards;  // They hold whenever the access is made,
  bool guards_suffice = false;     // and it is made whenever they hold.
  uint64_t offset = 0;             // From the pointer to the bytes accessed.
  uint64_t size = 0;               // Of the bytes accessed; of one element for a copy.
  uint64_t extent = 0;             // Of what the pointer points to.
  uint64_t alignment = 1;          // Of the bytes accessed.
  bool exact = true;               // Or else only some of those bytes are accessed.
  bool is_volatile = false;
  // A read that rightly may find no value: of a whole struct, or of an argument that its function
  // overwrites.
  bool excused = false;
  bool staged = false;  // A read whose value is only put aside, perhaps never to be used.
  bool inert = false;   // A read whose value can matter only through a store by the same item.
  bool own = false;     // A read that is spelled like a write in the same function.
  bool peeks = false;   // A plain read that prepares an atomic operation on the same object.

  std::string builtin;             // The function that the hook stands in for.
  std::vector<std::string> types;  // Its result and parameters; or just the value's type.

  // Votes. When a disagreement is sure to split a barrier, all items go the `forced` way.
  bool certain = false;
  bool forced = false;
  int meeting = -1;  // The hook of a barrier that it controls, if one is in the same function.
};

// A check that a kernel goes without, worded for the coverage.
struct Gap {
  std::string what;
  std::string why;
};

struct Plan {
  std::string failure;  // Why nothing is known about the kernel. Empty on success.
  std::string refusal;  // Why it cannot be rewritten, though parameters and objects are known.
  std::string kernel;
  std::vector<Parameter> parameters;
  std::vector<Object> objects;
  std::vector<Hook> hooks;
  std::vector<Quotient> quotients;
  std::vector<Gap> gaps;
  Output output;
  Script script;
  bool steered_by_groups = false;    // The group size decides what a repeatable hook does.
  bool orders_by_atomics = false;    // Has locks or fences, whose ordering is not modelled.
  bool orders_by_sub_group = false;  // Has sub-group barriers.

  // Defines the kernel kTwinName. Needs the hooks, the struct clsan_context with members base_N
  // and set_N for the variables among the objects, and the macros CLSAN_CLONE,
  // CLSAN_PARAMETERS, CLSAN_ENTER and CLSAN_LEAVE.
  std::string text;
};

inline constexpr char kTwinName[] = "clsan_twin";

struct PlanRequest {
  FlatSource source;
  std::string kernel;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_PLAN_PLAN_H_
