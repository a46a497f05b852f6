#include "kernels/twin/hook_source.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "kernels/twin/protocol.h"

namespace clsan::kernels {
namespace {

using absl::StrAppend;
using absl::StrCat;
using absl::Substitute;
using absl::SubstituteAndAppend;

const char* KindOf(Action action) {
  if (IsAtomic(action)) return "CLSAN_ATOMIC";
  return Writes(action) ? "CLSAN_WRITE" : "CLSAN_READ";
}

// The call that reports a problem with the access at `at`, of `size` bytes.
std::string Report(int hook, const char* problem, int object) {
  return Substitute("clsan_report(&clsan->w, $0, CLSAN_$1, at, 0, $2, size);", hook, problem,
                    object);
}

std::string ReportUnset(int n, const Hook& hook, int object, const std::string& has_value) {
  return Substitute("    if (!($0)) {\n      $1$2\n    }\n", has_value, Report(n, "UNSET", object),
                    hook.inert ? " clsan->w.read_unset = 1;" : "");
}

class HookWriter {
 public:
  HookWriter(const Plan& plan, const Variant& variant)
      : plan_(plan), variant_(variant), live_(LiveHooks(plan, variant)), tags_(CellTags(plan)) {}

  HookSource Write() && {
    for (int n = 0; n < static_cast<int>(plan_.hooks.size()); ++n) {
      const Hook& hook = plan_.hooks[n];
      const bool is_copy = hook.form == Form::kCopy || hook.form == Form::kCopySource;
      if (is_copy && live_[n] && variant_.full) out_.copies.push_back(n);
    }
    for (int n = 0; n < static_cast<int>(plan_.hooks.size()); ++n) Define(n, plan_.hooks[n]);
    return std::move(out_);
  }

 private:
  void Function(const std::string& result, const char* name, int n, const std::string& parameters,
                const std::string& body) {
    SubstituteAndAppend(&out_.text,
                        "CLSAN_INLINE $0 clsan_$1_$2(__private clsan_context* clsan$3) {\n$4}\n",
                        result, name, n, parameters, body);
  }

  // For a hook that stands in for a built-in function: its parameters, and the call of that.
  static std::pair<std::string, std::string> Forwarding(const Hook& hook) {
    std::string parameters;
    std::vector<std::string> names;
    for (size_t i = 1; i < hook.types.size(); ++i) {
      names.push_back(StrCat("a", i - 1));
      StrAppend(&parameters, ", ", hook.types[i], " ", names.back());
    }
    if (hook.builtin.empty()) return {parameters, "  return a1;\n"};
    return {parameters, StrCat(hook.types[0] == "void" ? "  " : "  return ", hook.builtin, "(",
                               absl::StrJoin(names, ", "), ");\n")};
  }

  // A macro, so that constant flags stay constant: a compiler that goes through SPIR-V without
  // inlining first crashes on any others.
  void DefineBarrier(int n, const Hook& hook) {
    const char* arguments = hook.types.size() > 2 ? "flags, scope" : "flags";
    if (!live_[n]) {
      return SubstituteAndAppend(&out_.text, "#define clsan_hook_$0(clsan, $1) $2($1)\n", n,
                                 arguments, hook.builtin);
    }
    Function(
        "int", "reach", n, ", uint flags",
        Substitute("  clsan_pass(&clsan->w, $0, flags);\n  return clsan_arrive(&clsan->w, $0);\n",
                   n));
    SubstituteAndAppend(
        &out_.text,
        "#define clsan_hook_$0(clsan, $1) (clsan_reach_$0(clsan, flags) ? $2($1) : (void)0)\n", n,
        arguments, hook.builtin);
  }

  void Define(int n, const Hook& hook) {
    const auto if_live = [&](const std::string& code) { return live_[n] ? code : ""; };
    switch (hook.form) {
      case Form::kLoad:
      case Form::kStore:
      case Form::kVectorStore:
      case Form::kRedirect:
        return DefineAccess(n, hook);
      case Form::kBarrier:
        return DefineBarrier(n, hook);
      case Form::kImage:
      case Form::kCopy: {
        const auto [parameters, call] = Forwarding(hook);
        std::string checks;
        if (live_[n] && hook.form == Form::kImage) checks = CheckImage(n, hook);
        if (live_[n] && hook.form == Form::kCopy) checks = CheckCopy(n, hook);
        return Function(hook.types[0], "hook", n, parameters, checks + call);
      }
      case Form::kCopySource:
        return;
      case Form::kWait:
      case Form::kCollective: {
        std::string body = StrCat("  clsan_arrive(&clsan->w, ", n, ");\n");
        for (const int copy : out_.copies) {
          if (hook.form == Form::kWait) StrAppend(&body, "  clsan->flight_", copy, "[1] = 0;\n");
        }
        return Function("void", "hook", n, "", if_live(body));
      }
      case Form::kVote:
        out_.votes |= live_[n];
        out_.may_diverge |= live_[n] && !hook.certain;
        Function(
            "void", "rejoin", n, "",
            if_live(StrCat("  if (clsan->w.diverged == ", n + 1, ") clsan->w.diverged = 0;\n")));
        return Function("int", "hook", n, ", int choice",
                        live_[n]
                            ? Substitute("  return clsan_vote(&clsan->w, $0, choice, $1, $2);\n", n,
                                         int{hook.certain}, int{hook.forced})
                            : "  return choice;\n");
      case Form::kUse:
        return Function(
            "void", "hook", n, ", int set",
            if_live(StrCat("  const uint at = 0, size = 0;\n", ReportUnset(n, hook, 0, "set"))));
    }
  }

  void DefineAccess(int n, const Hook& hook) {
    const char* space = Qualifier(hook.space);
    const std::string pointer = StrCat(", const volatile ", space, " void* p");
    const std::string value = hook.form != Form::kRedirect ? "(__private uchar*)&v" : "0";
    if (live_[n]) DefineCheck(n, hook);
    std::string ok =
        live_[n] ? Substitute("clsan_check_$0(clsan, p, $1, $2)", n, hook.size, value) : "1";
    const auto is_shared = [&](int object) {
      return plan_.objects[object].space != Space::kPrivate;
    };
    if (Writes(hook.action) && std::ranges::any_of(hook.objects, is_shared))
      ok = "clsan->w.stored = 1, " + ok;

    if (hook.form == Form::kRedirect) {
      std::string body = Substitute("  if ($0) return ($1 void*)p;\n", ok, space);
      return Function(StrCat(space, " void*"), "hook", n, pointer,
                      live_[n] ? body + Sink(hook) : body + "  return 0;\n");
    }
    const std::string& type = hook.types[0];
    const std::string target =
        Substitute("*($0$1 $2*)(($1 char*)p + $3)", hook.is_volatile ? "volatile " : "", space,
                   type, hook.offset);
    if (hook.form == Form::kLoad) {
      const std::string load =
          hook.builtin.empty()
              ? target
              : Substitute("$0(0, (const $1 $2*)p)", hook.builtin, space, hook.types[1]);
      Function(
          type, "hook", n, pointer,
          Substitute("  $2 v = ($2)(0);\n  if ($0) return $1;\n  return v;\n", ok, load, type));
    } else if (hook.form == Form::kStore) {
      Function(type, "hook", n, StrCat(pointer, ", ", type, " v"),
               Substitute("  if ($0) $1 = v;\n  return v;\n", ok, target));
    } else {
      Function(
          "void", "hook", n, StrCat(pointer, ", ", type, " v"),
          Substitute("  if ($0) $1(v, 0, ($2 $3*)p);\n", ok, hook.builtin, space, hook.types[1]));
    }
  }

  // Returns a place where a bad access does no harm.
  std::string Sink(const Hook& hook) {
    const Space space = hook.space == Space::kGeneric ? Space::kGlobal : hook.space;
    uint64_t& size = out_.sinks[space];
    size =
        std::max(size, RoundUp(hook.extent, std::bit_ceil(std::min<uint64_t>(hook.extent, 128))));
    const char* name = Qualifier(space);
    const std::string sink = Substitute("clsan->sink$0", name);
    if (Writes(hook.action)) return Substitute("  return $0 + CLSAN_SINK$1;\n", sink, name);
    if (space == Space::kGlobal || space == Space::kConstant)
      return StrCat("  return ", sink, ";\n");
    return Substitute("  for (uint i = 0; i < $1; ++i) $0[i] = 0;\n  return $0;\n", sink,
                      hook.extent);
  }

  std::string Limit(int index) const {
    const Object& object = plan_.objects[index];
    return object.parameter >= 0 ? StrCat("clsan->size_", index) : StrCat(object.size, "ul");
  }

  static std::string Base(const Hook& hook, int object) {
    return Substitute("CLSAN_ADDRESS((const volatile $0 char*)clsan->base_$1)",
                      Qualifier(hook.space), object);
  }

  // Defines the function that says whether an access may go ahead, and does all its accounting.
  void DefineCheck(int n, const Hook& hook) {
    const bool proven = variant_.proven[n] && hook.objects.size() == 1 && !hook.open;
    std::string body = "  ulong at;\n";
    std::string nearest;
    std::string rescues;
    for (const int object : hook.objects) {
      const std::string locate =
          Substitute("  at = CLSAN_ADDRESS(p) - $0 + $1;\n", Base(hook, object), hook.offset);
      SubstituteAndAppend(&body, "$0  if (__builtin_expect($1, 1)) {\n$2    return 1;\n  }\n",
                          locate,
                          proven ? "1" : StrCat("clsan_fits(at, size, ", Limit(object), ")"),
                          Account(n, hook, object));
      if (const std::string rescue = proven ? "" : Rescue(hook, object); !rescue.empty())
        StrAppend(&rescues, locate, rescue);
      SubstituteAndAppend(&nearest,
                          "$0  if (clsan_distance(at, $1) <= gap) {\n"
                          "    gap = clsan_distance(at, $1), best = at, object = $2;\n  }\n",
                          locate, Limit(object), object);
    }
    if (hook.open || hook.objects.empty()) {
      body += "  return 1;\n";
    } else {
      StrAppend(&body, "  uint outcome = 0, object = ", hook.objects[0], ";\n", rescues);
      if (hook.objects.size() > 1)
        StrAppend(&body, "  ulong gap = ~0ul, best = 0;\n", nearest, "  at = best;\n");
      SubstituteAndAppend(
          &body,
          "  clsan_report(&clsan->w, $0, CLSAN_BOUNDS, at, outcome, object, size);\n"
          "  return outcome == CLSAN_CARRIED_OUT;\n",
          n);
    }
    Function("int", "check", n,
             StrCat(", const volatile ", Qualifier(hook.space),
                    " void* p, ulong size, __private uchar* value"),
             body);
  }

  // Does as much of an access that overruns the object as is sure to be harmless, so that a program
  // which has got away with it so far keeps its results.
  std::string Rescue(const Hook& hook, int index) {
    const Object& object = plan_.objects[index];
    if (hook.form == Form::kCopy || hook.form == Form::kCopySource) return "";
    const std::string limit = Limit(index);
    if (object.space == Space::kLocal && object.parameter >= 0 && variant_.local_slack) {
      return Substitute(
          "  if (clsan_fits(at, size, $0 + CLSAN_LOCAL_SLACK)) outcome = CLSAN_CARRIED_OUT;\n",
          limit);
    }
    if (hook.size <= hook.alignment && !variant_.objects[index].ragged) return "";
    const bool writes = Writes(hook.action);
    if (hook.form == Form::kRedirect) {
      if (writes || !IsMeasured(object)) return "";
      return Substitute("  if (clsan_ends_beside($0, at, size, $1)) outcome = CLSAN_CARRIED_OUT;\n",
                        Base(hook, index), limit);
    }
    // The copy keeps the value itself out of memory on the usual path.
    return Substitute(
        "  if ($0 != 0 && at + size - 1 < $0 + size - 1) {\n"
        "    const ulong skip = (long)at < 0 ? -at : 0, end = at + size < $0 ? size : $0 - at;\n"
        "    $1 copy = *(__private $1*)value;\n"
        "    $2(($3 uchar*)p + $4, (__private uchar*)&copy, skip, end);\n"
        "    *(__private $1*)value = copy;\n"
        "$5    outcome = CLSAN_CLIPPED;\n  }\n",
        limit, hook.types[0], ByteCopier(hook.space, writes), Qualifier(hook.space), hook.offset,
        IsMeasured(object) ? Widen(hook, index, writes, "at + skip, end - skip") : "");
  }

  // Names a function that loads or stores some bytes of a value.
  std::string ByteCopier(Space space, bool stores) {
    std::string name = StrCat(stores ? "clsan_store_bytes" : "clsan_load_bytes", Qualifier(space));
    if (!copiers_.insert(name).second) return name;
    SubstituteAndAppend(&out_.text,
                        "CLSAN_OUTLINE void $0($1 uchar* p, __private uchar* v, uint i, uint end) "
                        "{\n  for (; i < end; ++i) $2;\n}\n",
                        name, Qualifier(space), stores ? "p[i] = v[i]" : "v[i] = p[i]");
    return name;
  }

  std::string Widen(const Hook& hook, int index, bool writes, const char* bytes) {
    const uint64_t bounds = Layout::BoundsOffset(index, writes, hook.repeatable);
    out_.bounds.insert(bounds);
    return StrCat("    clsan_widen(clsan->bounds_", bounds, ", ", bytes, ");\n");
  }

  // What follows once an access is known to lie in the object.
  std::string Account(int n, const Hook& hook, int index) {
    const Object& object = plan_.objects[index];
    const ObjectChecks& checks = variant_.objects[index];
    std::string code;
    for (const bool writes : {false, true}) {
      if (!(writes ? Writes(hook.action) : Reads(hook.action))) continue;
      if (IsMeasured(object) && !variant_.proven[n]) code += Widen(hook, index, writes, "at, size");
      if (writes ? checks.forbid_writes : checks.forbid_reads) {
        StrAppend(&code, "    ", Report(n, "FORBIDDEN", index), "\n");
      }
    }
    if (hook.form == Form::kCopy || hook.form == Form::kCopySource) {
      return code + AccountCopy(n, hook, index);
    }

    for (const int copy : out_.copies) {
      const Hook& other = plan_.hooks[copy];
      if (!Writes(hook.action) && !Writes(other.action)) continue;
      if (!hook.exact || std::ranges::count(other.objects, index) == 0) continue;
      SubstituteAndAppend(
          &code,
          "    if ($0 + at < clsan->flight_$1[1] && $0 + at + size > clsan->flight_$1[0])\n"
          "      clsan_report(&clsan->w, $2, CLSAN_COPY_IN_FLIGHT, at, 0, $3, $1);\n",
          Base(other, index), copy, n, index);
    }

    std::string has_value = "0";
    if (checks.grain != 0) {
      if (!hook.exact) return code;
      if (variant_.first_group_only && object.space == Space::kLocal)
        code += "    if (clsan->w.group != 0) return 1;\n";
      StrAppend(&code, "    const uint has_value = ",
                Shadow(n, hook, index, "at", hook.own ? "CLSAN_IS_OWN" : "CLSAN_RECORDS_ITSELF"));
      has_value = "has_value";
    }
    if (!checks.unset) return code;
    if (object.space == Space::kPrivate) {
      SubstituteAndAppend(&code,
                          "    const ulong bits = clsan_bits(at, size, $0);\n"
                          "    const int has_value = (clsan->set_$1 & bits) != 0;\n",
                          std::bit_width((object.size - 1) / 64), index);
      if (Writes(hook.action)) StrAppend(&code, "    clsan->set_", index, " |= bits;\n");
      has_value = "has_value";
    } else if (object.space != Space::kLocal) {
      StrAppend(&has_value, " || !clsan_in_ranges(clsan->ranges_", index, ", at, at + size)");
    }
    return Reads(hook.action) ? code + ReportUnset(n, hook, index, has_value) : code;
  }

  std::string Shadow(int n, const Hook& hook, int index, const char* at, const char* manner) {
    ++out_.shadowed;
    const int grain = variant_.objects[index].grain;
    return StrCat(
        Substitute("clsan_shadow_$0(&clsan->w, clsan->cells_$1, $2, $3, $4, $5, ",
                   plan_.objects[index].space == Space::kLocal ? "local" : "global", index, at,
                   hook.size, grain, int{hook.alignment >= (uint64_t{1} << grain)}),
        Substitute("$0, $1, $2, $3, $4, $5, value);\n", KindOf(hook.action), tags_[n], manner, n,
                   index, int{HashesValue(hook)}));
  }

  // The items share out the elements of a copy, and look for accesses not ordered before it.
  std::string AccountCopy(int n, const Hook& hook, int index) {
    if (variant_.objects[index].grain == 0) return "";
    return Substitute(
        "    for (ulong i = clsan->w.lane * clsan->step; i < size && clsan->w.lanes > 1;\n"
        "         i += clsan->w.lanes * clsan->step) $0",
        Shadow(n, hook, index, "at + i", "CLSAN_INSPECTS"));
  }

  std::string CheckCopy(int n, const Hook& destination) {
    const bool strided = absl::StrContains(destination.builtin, "strided");
    const char* meet =
        variant_.full ? "  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n" : "";
    std::string code = Substitute("  clsan_arrive(&clsan->w, $0);\n$1  ulong size;\n", n, meet);
    for (const int side : {0, 1}) {
      const Hook& hook = plan_.hooks[n + side];
      const bool spread = strided && hook.space != Space::kLocal;
      DefineCheck(n + side, hook);
      SubstituteAndAppend(&code,
                          "  clsan->step = $0 * (ulong)$1;\n"
                          "  size = (a2 - 1) * clsan->step + $0;\n"
                          "  if (a2 != 0 && !clsan_check_$2(clsan, a$3, size, 0)) a2 = 0;\n",
                          hook.size, spread ? "(a3 != 0 ? a3 : 1)" : "1", n + side, side);
      if (!variant_.full) continue;
      SubstituteAndAppend(&code,
                          "  clsan->flight_$0[0] = CLSAN_ADDRESS(a$1);\n"
                          "  clsan->flight_$0[1] = a2 == 0 || clsan->step != $2 ? 1 : "
                          "CLSAN_ADDRESS(a$1) + size;\n",
                          n + side, side, hook.size);
    }
    return code + meet;
  }

  std::string CheckImage(int n, const Hook& hook) const {
    const std::string& image = hook.types[1];
    const bool sampled = hook.builtin.empty();
    // Asking the image is slow on a GPU.
    const bool known = hook.objects.size() == 1 && !hook.open;
    std::vector<std::string> limits;
    const auto add = [&](int index, const char* name) {
      limits.push_back(known ? Substitute("clsan->size_$0.s$1", hook.objects[0], index)
                             : StrCat("get_image_", name, "(a0)"));
    };
    add(0, "width");
    if (!absl::StrContains(image, "image1d")) add(1, "height");
    if (absl::StrContains(image, "image3d")) add(2, "depth");
    // A sampler clamps the layer, whatever its mode.
    if (absl::StrContains(image, "array") && !sampled) add(3, "array_size");

    const bool is_vector = hook.types[2] != "int";
    std::string code = "  uint at[3] = {0, 0, 0}, limit[3] = {1, 0, 0}, outside = 0;\n";
    for (size_t i = 0; i < limits.size(); ++i) {
      SubstituteAndAppend(
          &code, "  at[$0] = a1$1;\n  limit[$0] = $2;\n  outside |= at[$0] >= limit[$0];\n", i,
          is_vector ? StrCat(".s", i) : "", limits[i]);
    }
    // A sampled read does no harm, and so goes ahead.
    const std::string leave = sampled ? ""
                              : hook.types[0] == "void"
                                  ? "return;"
                                  : StrCat("return (", hook.types[0], ")(0);");
    return code + Substitute(
                      "  if (outside) {\n"
                      "    clsan_report(&clsan->w, $0, CLSAN_BOUNDS, CLSAN_PAIR(at[0], at[1]),\n"
                      "                 CLSAN_PAIR(limit[0], limit[1]), at[2], limit[2]);\n"
                      "    $1\n  }\n",
                      n, leave);
  }

  const Plan& plan_;
  const Variant& variant_;
  const std::vector<bool> live_;
  const std::vector<uint32_t> tags_;
  std::set<std::string> copiers_;
  HookSource out_;
};

}  // namespace

HookSource DefineHooks(const Plan& plan, const Variant& variant) {
  return HookWriter(plan, variant).Write();
}

}  // namespace clsan::kernels
