#include "kernels/rewriter/builtins.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace clsan::kernels {
namespace {

constexpr std::pair<const char*, Symbol> kGeometry[] = {
    {"get_local_id", kLocalId},           {"get_group_id", kGroupId},
    {"get_global_id", kGlobalId},         {"get_local_size", kLocalSize},
    {"get_num_groups", kGroupCount},      {"get_global_size", kGlobalSize},
    {"get_global_offset", kGlobalOffset}, {"get_enqueued_local_size", kLocalSize},
};

// The first prefix that matches decides.
constexpr std::pair<const char*, Builtin::Kind> kPrefixes[] = {
    {"barrier", Builtin::kBarrier},
    {"work_group_barrier", Builtin::kBarrier},
    {"sub_group_barrier", Builtin::kSubGroupBarrier},
    {"mem_fence", Builtin::kFence},
    {"read_mem_fence", Builtin::kFence},
    {"write_mem_fence", Builtin::kFence},
    {"atomic_work_item_fence", Builtin::kFence},
    {"work_group_", Builtin::kCollective},
    {"sub_group_", Builtin::kPerItem},
    {"intel_sub_group_", Builtin::kPerItem},
    {"get_sub_group_", Builtin::kPerItem},
    {"get_max_sub_group_size", Builtin::kPerItem},
    {"get_num_sub_groups", Builtin::kPerItem},
    {"get_enqueued_num_sub_groups", Builtin::kPerItem},
    {"get_local_linear_id", Builtin::kPerItem},
    {"get_global_linear_id", Builtin::kPerItem},
    {"async_work_group_copy", Builtin::kCopy},
    {"async_work_group_strided_copy", Builtin::kCopy},
    {"wait_group_events", Builtin::kWait},
    {"read_image", Builtin::kImageRead},
    {"write_image", Builtin::kImageWrite},
    {"get_image_", Builtin::kImageQuery},
    {"to_global", Builtin::kCast},
    {"to_local", Builtin::kCast},
    {"to_private", Builtin::kCast},
    {"prefetch", Builtin::kHarmless},
    {"printf", Builtin::kHarmless},
    {"get_fence", Builtin::kHarmless},
    {"fract", Builtin::kSecondResult},
    {"frexp", Builtin::kSecondResult},
    {"lgamma_r", Builtin::kSecondResult},
    {"modf", Builtin::kSecondResult},
    {"remquo", Builtin::kSecondResult},
    {"sincos", Builtin::kSecondResult},
};

Builtin Atomic(absl::string_view operation) {
  Builtin atomic{.kind = Builtin::kAtomic, .action = Action::kAtomicUpdate};
  absl::ConsumeSuffix(&operation, "_explicit");
  if (operation == "init") atomic.action = Action::kWrite;
  if (operation == "load") atomic.action = Action::kAtomicRead;
  if (operation == "store" || operation == "flag_clear") atomic.action = Action::kAtomicWrite;
  const bool compares = absl::StartsWith(operation, "compare_exchange");
  const bool swaps = operation == "exchange" || operation == "flag_test_and_set";
  atomic.exchanges = compares || swaps || operation == "xchg" || operation == "cmpxchg";
  atomic.orders = absl::ConsumePrefix(&operation, "fetch_") || compares || swaps ||
                  (IsAtomic(atomic.action) && atomic.action != Action::kAtomicUpdate);
  atomic.counts =
      operation == "add" || operation == "sub" || operation == "inc" || operation == "dec";
  return atomic;
}

// `rest` follows "vload" or "vstore", as in "4", "_half" or "a_half3_rte".
Builtin VectorAccess(Builtin::Kind kind, absl::string_view rest) {
  Builtin access{.kind = kind};
  const bool aligned = absl::ConsumePrefix(&rest, "a");
  access.converts = absl::ConsumePrefix(&rest, "_half");
  if (!absl::SimpleAtoi(rest.substr(0, rest.find('_')), &access.width)) access.width = 1;
  access.stride = aligned && access.width == 3 ? 4 : access.width;
  return access;
}

}  // namespace

Builtin ClassifyBuiltin(absl::string_view name) {
  for (const auto& [known, symbol] : kGeometry) {
    if (name == known) return {.kind = Builtin::kGeometry, .symbol = symbol};
  }
  // The two- and three-dimensional copies of cl_khr_extended_async_copies.
  if (absl::StartsWith(name, "async_work_group_copy_")) return {};
  for (const auto& [prefix, kind] : kPrefixes) {
    if (absl::StartsWith(name, prefix)) return {.kind = kind};
  }
  if (absl::ConsumePrefix(&name, "atomic_") || absl::ConsumePrefix(&name, "atom_")) {
    return Atomic(name);
  }
  if (absl::ConsumePrefix(&name, "vload")) return VectorAccess(Builtin::kVectorLoad, name);
  if (absl::ConsumePrefix(&name, "vstore")) return VectorAccess(Builtin::kVectorStore, name);
  return {};
}

}  // namespace clsan::kernels
