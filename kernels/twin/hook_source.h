// Writes the definitions of a twin's hooks.
#ifndef CLSAN_KERNELS_TWIN_HOOK_SOURCE_H_
#define CLSAN_KERNELS_TWIN_HOOK_SOURCE_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernels/plan/plan.h"
#include "kernels/twin/variant.h"

namespace clsan::kernels {

// The definitions, and the members of clsan_context that they use.
struct HookSource {
  std::string text;
  std::set<uint64_t> bounds;  // bounds_N[2], by Layout::BoundsOffset().
  std::vector<int> copies;    // flight_N[2]: the addresses that the copy at hook N is working on.
  // sink_SPACE: so many bytes of zeroes, then as many for bad stores.
  std::map<Space, uint64_t> sinks;
  bool votes = false;
  bool may_diverge = false;  // Some vote lets a split group go on.
  int shadowed = 0;          // Places that update shadow cells.
};

HookSource DefineHooks(const Plan& plan, const Variant& variant);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_TWIN_HOOK_SOURCE_H_
