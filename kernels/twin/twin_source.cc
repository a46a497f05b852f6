#include "kernels/twin/twin_source.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "kernels/twin/hook_source.h"
#include "kernels/twin/protocol.h"

extern "C" const char kRuntimeSource[];
extern "C" const char kShadowSource[];

namespace clsan::kernels {
namespace {

using absl::StrAppend;
using absl::StrCat;
using absl::Substitute;
using absl::SubstituteAndAppend;

// With more places than this, shadow updates are compiled once and called.
constexpr int kMaxInlinedShadows = 16;
// With more hooks than this, the compiler decides which of the program's functions to inline.
constexpr size_t kMaxInlinedHooks = 300;

class TwinWriter {
 public:
  TwinWriter(const Plan& plan, const Variant& variant)
      : plan_(plan),
        variant_(variant),
        layout_(plan, variant),
        hooks_(DefineHooks(plan, variant)) {}

  std::string Write() && {
    AddObjects();
    AddParameters();
    AddSinks();
    AddFootprints();
    AddSynchronisation();

    // PoCL's compile time grows quickly with the branches in a kernel, and a call costs a CPU
    // little.
    const bool calls = variant_.cpu || hooks_.shadowed > kMaxInlinedShadows;
    std::string text = StrCat(Constants(), kRuntimeSource, "#define CLSAN_TOUCH CLSAN_",
                              calls ? "OUTLINE" : "INLINE");
    constexpr char kInstance[] =
        "\n#define CLSAN_FOR(name) name##_$0\n#define CLSAN_CELLS $1\n#define CLSAN_CROWD $2\n$3";
    if (hooks_.shadowed > 0) {
      SubstituteAndAppend(&text, kInstance, "global", "__global", "CLSAN_SHARED_BY_GROUPS",
                          kShadowSource);
      SubstituteAndAppend(&text, kInstance, "local", LocalCellSpace(), "CLSAN_SHARED_IN_GROUP",
                          kShadowSource);
    }
    StrAppend(&text, "\n", globals_, "typedef struct {\n  clsan_item w;\n  ulong step;\n", members_,
              "} clsan_context;\n");
    StrAppend(&text, Extensions("enable"), hooks_.text, Extensions("disable"));
    StrAppend(&text, "#define CLSAN_CLONE ", InlinesClones() ? "CLSAN_INLINE\n" : "CLSAN_STATIC\n");
    StrAppend(&text, "#define CLSAN_PARAMETERS ", absl::StrJoin(parameters_, ", "), "\n");
    StrAppend(&text, "#define CLSAN_ENTER ", declarations_,
              "clsan_context clsan_self; __private clsan_context* const clsan = &clsan_self; "
              "clsan_begin(&clsan->w, clsan_workspace + clsan_page, clsan_span); ",
              enter_, clears_, clears_.empty() ? "" : "barrier(CLK_LOCAL_MEM_FENCE);", "\n");
    StrAppend(&text, "#define CLSAN_LEAVE ", leave_, "clsan_end(&clsan->w, clsan_span);\n");
    return text + plan_.text;
  }

 private:
  // PoCL gives a static function that is not inlined the wrong copy of a kernel's local variable.
  bool InlinesClones() const {
    return plan_.hooks.size() <= kMaxInlinedHooks ||
           std::ranges::any_of(plan_.objects, [](const Object& object) {
             return object.space == Space::kLocal && object.parameter < 0;
           });
  }

  const char* LocalCellSpace() const {
    return variant_.local_cells_in_global ? "__global" : "__local";
  }

  std::string Constants() const {
    const auto number = [](auto value) { return static_cast<uint64_t>(value); };
    const std::pair<const char*, uint64_t> constants[] = {
        {"READ", number(CellKind::kRead)},
        {"WRITE", number(CellKind::kWrite)},
        {"ATOMIC", number(CellKind::kAtomic)},
        {"MASK_SHIFT", kMaskShift},
        {"ITEM_SHIFT", kItemShift},
        {"EPOCH_SHIFT", kEpochShift},
        {"TAG_SHIFT", kTagShift},
        {"EXTRA_SHIFT", kExtraShift},
        {"ITEM_MASK", kItemMask},
        {"MAX_EPOCH", kMaxEpoch},
        {"SHARED_IN_GROUP", kSharedInGroup},
        {"SHARED_BY_GROUPS", kSharedByGroups},
        {"GROUP_WROTE", kGroupWrote},
        {"HAS_VALUE", kHasValue},
        {"BOUNDS", number(Problem::kBounds)},
        {"RACE", number(Problem::kRace)},
        {"RACE_WITH_EARLIER_WRITE", number(Problem::kRaceWithEarlierWrite)},
        {"SAME_VALUE", number(Problem::kSameValue)},
        {"FENCE", number(Problem::kFence)},
        {"UNSET", number(Problem::kUnset)},
        {"FORBIDDEN", number(Problem::kForbidden)},
        {"DIVERGENCE", number(Problem::kDivergence)},
        {"COPY_IN_FLIGHT", number(Problem::kCopyInFlight)},
        {"COPY_ABANDONED", number(Problem::kCopyAbandoned)},
        {"CARRIED_OUT", number(Outcome::kCarriedOut)},
        {"CLIPPED", number(Outcome::kClipped)},
        {"LOCAL_SLACK", kLocalSlack},
        {"RECORD_COUNT", kRecordCount},
        {"HAS_RECORDS", offsetof(Header, has_records) / 4},
        {"UNSET_STORED", offsetof(Header, unset_stored) / 4},
        {"RECORDS", offsetof(Header, records) / 4},
        {"FOOTPRINTS", layout_.footprints / 4},
        {"STRIPES", layout_.stripes},
        {"STRIPE_WORDS", layout_.stripe_size / 4},
        {"CPU", number(variant_.cpu)},
        {"SERIAL", number(variant_.serial)},
        {"WIDE", number(variant_.wide)},
        {"ATOMIC_CELLS", number(variant_.atomic_cells)},
        {"MAY_DIVERGE", number(hooks_.may_diverge)},
    };
    std::string text;
    for (const auto& [name, value] : constants) {
      StrAppend(&text, "#define CLSAN_", name, " ", value, "u\n");
    }
    return text;
  }

  // The hooks come before the program's own pragmas, and so need their own.
  std::string Extensions(absl::string_view behaviour) const {
    const auto uses = [&](const char* type, bool or_pointer) {
      return std::ranges::any_of(plan_.hooks, [&](const Hook& hook) {
        return std::ranges::any_of(hook.types, [&](const std::string& name) {
          return absl::StrContains(name, type) && (or_pointer || !name.ends_with('*'));
        });
      });
    };
    constexpr char kPragma[] = "#ifdef $0\n#pragma OPENCL EXTENSION $0 : $1\n#endif\n";
    std::string text;
    if (uses("half", true)) SubstituteAndAppend(&text, kPragma, "cl_khr_fp16", behaviour);
    if (behaviour == "disable") return text;
    if (uses("double", true)) SubstituteAndAppend(&text, kPragma, "cl_khr_fp64", behaviour);
    if (uses("write_only image3d_t", false)) {
      SubstituteAndAppend(&text, kPragma, "cl_khr_3d_image_writes", behaviour);
    }
    return text;
  }

  void AddObjects() {
    for (size_t index = 0; index < plan_.objects.size(); ++index) {
      const Object& object = plan_.objects[index];
      if (object.space == Space::kImage) continue;
      const std::string type = StrCat("const volatile ", Qualifier(object.space), " char*");
      StrAppend(&members_, "  ", type, " base_", index, ";\n");
      SubstituteAndAppend(&enter_, "clsan->base_$0 = ($1)$2; ", index, type,
                          object.parameter >= 0 ? object.name : "CLSAN_NOWHERE");
      if (object.space == Space::kPrivate) AddCounter("ulong", StrCat("set_", index));
    }
    if (plan_.orders_by_sub_group)
      enter_ += "clsan->w.actor = clsan->w.first + get_sub_group_id(); ";
  }

  void AddCounter(const char* type, const std::string& name) {
    StrAppend(&members_, "  ", type, " ", name, ";\n");
    StrAppend(&enter_, "clsan->", name, " = 0; ");
  }

  void AddPair(const char* type, const std::string& name) {
    StrAppend(&members_, "  ", type, " ", name, "[2];\n");
    SubstituteAndAppend(&enter_, "clsan->$0[0] = clsan->$0[1] = 0; ", name);
  }

  void AddParameters() {
    const std::string local_cells = variant_.local_cells_in_global
                                        ? "((__global ulong*)clsan_workspace + clsan_local_cells + "
                                          "clsan->w.group * clsan_local_count)"
                                        : "clsan_local_cells";
    for (const auto& [kind, object] : ExtraParameters(plan_, variant_)) {
      switch (kind) {
        case ExtraParameter::kWorkspace:
          parameters_.emplace_back("__global uint* clsan_workspace");
          break;
        case ExtraParameter::kPage:
          parameters_.emplace_back("uint clsan_page");
          break;
        case ExtraParameter::kSpan:
          parameters_.emplace_back("uint clsan_span");
          break;
        case ExtraParameter::kSize:
        case ExtraParameter::kImageSize:
        case ExtraParameter::kRanges: {
          const bool is_size = kind != ExtraParameter::kRanges;
          const std::string name = StrCat(is_size ? "size_" : "ranges_", object);
          const char* type = kind == ExtraParameter::kSize ? "ulong" : is_size ? "uint4" : "ulong8";
          parameters_.push_back(StrCat(type, " clsan_", name));
          StrAppend(&members_, "  ", type, " ", name, ";\n");
          SubstituteAndAppend(&enter_, "clsan->$0 = clsan_$0; ", name);
          break;
        }
        case ExtraParameter::kBefore:
          parameters_.push_back(StrCat("ulong clsan_before_", object));
          SubstituteAndAppend(&enter_, "clsan->base_$0 -= clsan_before_$0; ", object);
          break;
        case ExtraParameter::kCells: {
          const bool local = plan_.objects[object].space == Space::kLocal;
          parameters_.push_back(StrCat("ulong clsan_cells_", object));
          StrAppend(&members_, "  ", local ? LocalCellSpace() : "__global", " ulong* cells_",
                    object, ";\n");
          SubstituteAndAppend(&enter_, "clsan->cells_$0 = $1 + clsan_cells_$0; ", object,
                              local ? local_cells : "(__global ulong*)clsan_workspace");
          break;
        }
        case ExtraParameter::kLocalCount:
          parameters_.emplace_back("ulong clsan_local_count");
          break;
        case ExtraParameter::kLocalCells:
          parameters_.emplace_back(variant_.local_cells_in_global
                                       ? "ulong clsan_local_cells"
                                       : "__local ulong* clsan_local_cells");
          if (variant_.local_cells_in_global) break;
          if (variant_.first_group_only) clears_ += "if (clsan->w.group == 0) ";
          Clear("clsan_local_cells", "(uint)clsan_local_count");
          break;
      }
    }
  }

  // Has the group zero an array of local memory before anything else.
  void Clear(const std::string& array, const std::string& count) {
    SubstituteAndAppend(
        &clears_,
        "for (uint clsan_i = clsan->w.lane; clsan_i < $1; clsan_i += clsan->w.lanes) "
        "$0[clsan_i] = 0; ",
        array, count);
  }

  void AddSinks() {
    for (const auto& [space, needed] : hooks_.sinks) {
      const char* name = Qualifier(space);
      const uint64_t alignment = std::bit_ceil(std::min<uint64_t>(needed, 128));
      const uint64_t size =
          space == Space::kGlobal ? layout_.sink_size : RoundUp(needed, alignment);
      std::string sink = StrCat("clsan_sink", name);
      const std::string array = Substitute("$0 char $1[$2] __attribute__((aligned($3)))", name,
                                           sink, 2 * size, alignment);
      if (space == Space::kGlobal) {
        sink = StrCat("(__global char*)clsan->w.page + ", sizeof(Header));
      } else if (space == Space::kConstant) {
        StrAppend(&globals_, array, " = {0};\n");
      } else {
        StrAppend(&declarations_, array, "; ");
      }
      StrAppend(&globals_, "#define CLSAN_SINK", name, " ", size, "\n");
      SubstituteAndAppend(&members_, "  $0 char* sink$0;\n", name);
      SubstituteAndAppend(&enter_, "clsan->sink$0 = $1; ", name, sink);
    }
  }

  void AddFootprints() {
    struct End {
      std::string value;
      uint64_t word;
    };
    std::vector<End> ends;
    for (const uint64_t offset : hooks_.bounds) {
      AddPair("clsan_offset", StrCat("bounds_", offset));
      for (const int end : {0, 1}) {
        ends.push_back({Substitute("clsan->bounds_$0[$1]", offset, end), offset / 4 + 2 * end});
      }
    }
    if (ends.empty()) return;
    StrAppend(&declarations_, "volatile __local clsan_offset clsan_pool[", ends.size() + 1, "]; ");
    // Repeats the code for each end: $0 is the item's value, $1 the group's, and $2 its place.
    const auto each = [&](absl::string_view code, size_t first = 0, size_t step = 1) {
      std::string text;
      for (size_t i = first; i < ends.size(); i += step) {
        text += absl::StrReplaceAll(code, {{"$0", ends[i].value},
                                           {"$1", StrCat("clsan_pool[", i + 1, "]")},
                                           {"$2", StrCat(ends[i].word)}});
      }
      return text;
    };

    // Items that take turns pool their footprints without atomics, and the last publishes them.
    if (variant_.serial) {
      StrAppend(&clears_, "if (clsan->w.lane == 0) { clsan_pool[0] = 0; ", each("$1 = 0; "), "} ");
      StrAppend(&leave_, each("if ($0 > $1) $1 = $0; "),
                "if (++clsan_pool[0] == clsan->w.lanes) { ",
                each("clsan_publish(&clsan->w, $2, $1); "), "} ");
      return;
    }
    // Elsewhere the first and the last item usually hold the extremes, and spare the rest the
    // atomics. Nothing is read from global memory, which would keep a GPU's group waiting.
    StrAppend(&leave_, "if (clsan->w.lane == 0) { ", each("$1 = $0; ", 0, 2),
              "} if (clsan->w.lane == clsan->w.lanes - 1) { ", each("$1 = $0; ", 1, 2),
              "} barrier(CLK_LOCAL_MEM_FENCE); ", each("if ($0 > $1) CLSAN_ATOMIC_MAX(&$1, $0); "),
              "barrier(CLK_LOCAL_MEM_FENCE); if (clsan->w.lane == 0) { ",
              each("clsan_publish(&clsan->w, $2, $1); "), "} ");
  }

  void AddSynchronisation() {
    if (hooks_.votes) {
      declarations_ += "volatile __local uint clsan_ballots[8]; ";
      enter_ += "clsan->w.ballots = clsan_ballots; ";
      Clear("clsan_ballots", "8");
    }
    for (const int copy : hooks_.copies) {
      AddPair("ulong", StrCat("flight_", copy));
      if (plan_.hooks[copy].form != Form::kCopy) continue;
      SubstituteAndAppend(&leave_,
                          "if (clsan->flight_$0[1] != 0) "
                          "clsan_report(&clsan->w, $0, CLSAN_COPY_ABANDONED, 0, 0, 0, 0); ",
                          copy);
    }
  }

  const Plan& plan_;
  const Variant& variant_;
  const Layout layout_;
  const HookSource hooks_;
  std::string globals_;
  std::string members_;
  std::vector<std::string> parameters_;
  // The parts of the kernel's prologue, and its epilogue. Each is one line.
  std::string declarations_, enter_, clears_, leave_;
};

}  // namespace

std::string TwinSource(const Plan& plan, const Variant& variant) {
  return TwinWriter(plan, variant).Write();
}

}  // namespace clsan::kernels
