// What the analysis knows about a value, and about all the variables at one point of a function.
#ifndef CLSAN_KERNELS_REWRITER_VALUE_H_
#define CLSAN_KERNELS_REWRITER_VALUE_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "kernels/plan/polynomial.h"

namespace clang {
class VarDecl;
}

namespace clsan::kernels {

// The set of things that a value depends on.
using Taint = uint64_t;
inline constexpr Taint kVarying = 1;  // Differs between the items of a work-group.
inline constexpr Taint kData = 2;     // The contents of memory, or anything else unpredictable.
inline constexpr Taint kGroups = 4;   // How the range is divided into groups.
inline constexpr Taint kWhichGroup = 8;
constexpr Taint ParameterTaint(int index) { return Taint{16} << std::min(index, 59); }

// Targets of pointers, besides the indices of objects.
inline constexpr int kAnywhere = -1;   // Any object whose address has left the analysis, or none.
inline constexpr int kAnonymous = -2;  // A literal, or a variable of an opaque type.

struct Value {
  Taint taint = 0;
  std::set<int> targets;  // Of a pointer, an image, or the pointers in a struct.
  Formula formula;        // An integer's value, or a pointer's offset in its target.
  bool unset = false;     // Of a variable: it may not have been given a value yet.

  auto Tie() const { return std::tie(taint, targets, formula, unset); }
  bool operator==(const Value& other) const { return Tie() == other.Tie(); }
  bool operator<(const Value& other) const { return Tie() < other.Tie(); }
};

inline Value Unknown() { return {.taint = kData | kVarying, .targets = {kAnywhere}}; }

// One value or the other, as decided by something with the taint `choice`.
Value Join(const Value& a, const Value& b, Taint choice = 0);

// The variables that are not in memory. An assignment always makes a new pointer, so comparing
// pointers shows which variables a piece of code has assigned.
using Variables = std::map<const clang::VarDecl*, std::shared_ptr<const Value>>;

// Joins `other` into `into`. Returns whether any value changed.
bool JoinInto(Variables& into, const Variables& other, Taint choice = 0);

// Adds `taint` to the variables that have been assigned since `before`, and drops their formulas.
void TaintAssigned(Variables& variables, const Variables& before, Taint taint);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_VALUE_H_
