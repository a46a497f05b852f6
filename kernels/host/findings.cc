#include "kernels/host/findings.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/host/names.h"
#include "kernels/twin/variant.h"

namespace clsan::kernels {
namespace {

using absl::StrCat;

Problem ProblemOf(const Record& record) { return static_cast<Problem>(record.key & 15); }

const char* Verb(Action action) {
  constexpr const char* kVerbs[] = {
      "reads", "writes", "updates", "atomically reads", "atomically writes", "atomically updates"};
  return kVerbs[static_cast<int>(action)];
}

Site SiteOf(const Hook& hook, std::string detail, std::string intro = "") {
  return {.intro = std::move(intro),
          .frames = {{hook.function, hook.line.file, hook.line.number, hook.line.text}},
          .detail = std::move(detail)};
}

class Describer : private Names {
 public:
  Describer(const Plan& plan, const Launch& launch, const Header& header)
      : Names(plan, launch, header),
        tags_(CellTags(plan)),
        unset_stored_(header.unset_stored != 0) {}

  // A kernel that runs wild can overwrite its records.
  bool IsSound(const Record& record) const {
    if ((record.key >> 8) - 1 >= plan_.hooks.size()) return false;
    const Hook& hook = HookOf(record);
    const Problem problem = ProblemOf(record);
    if (problem == Problem::kNone || problem > Problem::kCopyAbandoned) return false;
    if (problem == Problem::kFence || problem >= Problem::kDivergence) {
      if (record.detail >= plan_.hooks.size()) return false;
    }
    return hook.form == Form::kImage ? !hook.objects.empty()
                                     : hook.objects.empty() || record.object < plan_.objects.size();
  }

  Finding Describe(const Record& record) const {
    Finding finding = DescribeCause(record);
    finding.kernel = plan_.kernel;
    std::string shape = StrCat("kernel ", plan_.kernel, " over ", Tuple(geometry_.global),
                               " work-items in groups of ", Tuple(geometry_.local));
    finding.sites.push_back(
        {.intro = "in the launch", .stack = launch_.stack, .detail = std::move(shape)});
    return finding;
  }

 private:
  const Hook& HookOf(const Record& record) const { return plan_.hooks[(record.key >> 8) - 1]; }

  Finding DescribeCause(const Record& record) const {
    const Hook& hook = HookOf(record);
    switch (ProblemOf(record)) {
      case Problem::kBounds:
        return hook.form == Form::kImage ? ImageBounds(hook, record) : Bounds(hook, record);
      case Problem::kUnset:
        return Unset(hook, record);
      case Problem::kForbidden:
        return Forbidden(hook, record);
      case Problem::kDivergence:
        return Divergence(hook, record);
      case Problem::kCopyInFlight:
        return {.rule = Rule::kAsyncCopy,
                .message = StrCat(Name(record.object),
                                  " is used while an asynchronous copy is still working on it"),
                .sites = {Access(hook, record), SiteOf(plan_.hooks[record.detail], "",
                                                       "the copy has not been waited for")},
                .fix = "call wait_group_events on the copy's event before this access"};
      case Problem::kCopyAbandoned:
        return {.rule = Rule::kAsyncCopy,
                .message = "the kernel ends without waiting for an asynchronous copy",
                .sites = {SiteOf(hook, StrCat(Item(record.item), " never waits for this copy"))},
                .fix = "call wait_group_events on the copy's event, in every work-item"};
      default:
        return Conflict(hook, record);
    }
  }

  Site Access(const Hook& hook, const Record& record) const {
    return SiteOf(hook, StrCat(Item(record.item), " ", Verb(hook.action), " ", Element(record)));
  }

  Finding Bounds(const Hook& hook, const Record& record) const {
    const Object& object = plan_.objects[record.object];
    const uint64_t size = SizeOf(object, launch_);
    const auto at = static_cast<int64_t>(record.at);
    const bool is_null = size == 0 && object.space != Space::kLocal;
    Finding finding = {
        .rule = Rule::kKernelBounds,
        .message = StrCat("a kernel ", Verb(hook.action),
                          is_null  ? " through "
                          : at < 0 ? " before the start of "
                                   : " past the end of ",
                          Name(record.object), is_null ? ", which is NULL" : ""),
        .sites = {Access(hook, record)},
        .notes = StorageNote(record.object),
        .fix = is_null ? "pass a buffer, or skip the access when the argument is NULL"
                       : "guard the access against the real size, or make the storage larger"};
    if (is_null) return finding;
    absl::StrAppend(&finding.sites[0].detail, ": bytes ", at, "..", at + record.detail, " of ",
                    size, ", which hold ", size / object.element_size,
                    size / object.element_size == 1 ? " element" : " elements");
    finding.notes.emplace_back(
        record.other == static_cast<uint64_t>(Outcome::kCarriedOut)
            ? "clsan let the access go ahead, since it could do no harm in this run"
        : record.other == static_cast<uint64_t>(Outcome::kClipped)
            ? "clsan let only the bytes that are in bounds through"
        : Writes(hook.action) ? "clsan dropped the store"
                              : "clsan gave the load zero");
    return finding;
  }

  Finding ImageBounds(const Hook& hook, const Record& record) const {
    const auto triple = [&](uint64_t xy, uint32_t z, const char* separator) {
      std::vector<int32_t> values = {static_cast<int32_t>(xy)};
      if (record.other >> 32 != 0) values.push_back(static_cast<int32_t>(xy >> 32));
      if (record.detail != 0) values.push_back(static_cast<int32_t>(z));
      return absl::StrJoin(values, separator);
    };
    return {.rule = Rule::kKernelBounds,
            .message = StrCat("a kernel ", Verb(hook.action), " outside the image in ",
                              Name(hook.objects[0])),
            .sites = {SiteOf(hook, StrCat(Item(record.item), " ", Verb(hook.action), " pixel (",
                                          triple(record.at, record.object, ", "), ") of ",
                                          triple(record.other, record.detail, " x ")))},
            .fix = Writes(hook.action)
                       ? "compare the coordinates with the image's size first"
                       : "compare the coordinates with the image's size first, or use a sampler "
                         "with CLK_ADDRESS_CLAMP_TO_EDGE"};
  }

  Finding Unset(const Hook& hook, const Record& record) const {
    // Items beyond the end of the data often compute with the others, and then store nothing.
    const bool idle = hook.inert && !unset_stored_;
    Finding finding = {.rule = Rule::kKernelUninit,
                       .severity = hook.excused || idle ? Severity::kNote
                                   : hook.staged        ? Severity::kWarning
                                                        : Severity::kError};
    if (hook.form == Form::kUse) {
      finding.message = StrCat("a kernel reads '", hook.expression, "' before giving it a value");
      finding.sites = {SiteOf(hook, StrCat(Item(record.item), " reads ", hook.expression))};
      finding.fix = "initialise the variable where it is declared";
      return finding;
    }
    finding.message =
        StrCat("a kernel reads a part of ", Name(record.object), " that nothing has written");
    finding.sites = {Access(hook, record)};
    finding.notes = StorageNote(record.object);
    if (!finding.notes.empty()) {
      finding.rule = Rule::kUninitRead;
      finding.fix = "write or fill the buffer before the launch";
    } else if (plan_.objects[record.object].space == Space::kLocal) {
      finding.notes = {"local memory starts with whatever an earlier work-group left there"};
      finding.fix = "write it first, with a barrier before other work-items read it";
    } else {
      finding.fix = "initialise it before reading it";
    }
    if (finding.severity != Severity::kError)
      finding.notes.emplace_back(
          "this is harmless if the value is never used, which clsan does not follow");
    return finding;
  }

  Finding Forbidden(const Hook& hook, const Record& record) const {
    const Storage* storage = StorageOf(record.object);
    const bool read_only = storage != nullptr && (storage->flags & CL_MEM_READ_ONLY) != 0;
    return {
        .rule = Rule::kAccessFlags,
        .message = StrCat("a kernel ", read_only ? "writes " : "reads ", Name(record.object),
                          ", which is ", read_only ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY"),
        .sites = {Access(hook, record)},
        .notes = StorageNote(record.object),
        .fix = "create it with CL_MEM_READ_WRITE: the flags say what kernels may do, not the host"};
  }

  Finding Divergence(const Hook& hook, const Record& record) const {
    const Hook& vote = plan_.hooks[record.detail];
    Finding finding = {
        .rule = Rule::kBarrierDivergence,
        .message = "only some work-items of a group reach a barrier",
        .sites = {SiteOf(
            vote, StrCat(Item(record.item), " and ", Item(static_cast<uint32_t>(record.other)),
                         " disagree on '", vote.expression, "'"))},
        .notes = {"if one work-item reaches a barrier, all in its group must reach the same one, "
                  "as often"},
        .fix =
            "let every work-item reach the barrier, and put the condition around the work instead"};
    const Hook* barrier = hook.form != Form::kVote ? &hook
                          : vote.meeting >= 0      ? &plan_.hooks[vote.meeting]
                                                   : nullptr;
    if (barrier != nullptr)
      finding.sites.push_back(SiteOf(*barrier, "", "that decides who reaches"));
    return finding;
  }

  // The hook that left a cell's access, or the write before it. Null if that cannot be told.
  const Hook* EarlierHook(const Record& record, bool& sure) const {
    const uint32_t tag = record.other >> kTagShift & kMaxTag;
    sure = true;
    if (ProblemOf(record) != Problem::kRaceWithEarlierWrite) {
      const auto it = std::ranges::find(tags_, tag);
      return tag != kMaxTag && it != tags_.end() ? &plan_.hooks[it - tags_.begin()] : nullptr;
    }
    const Hook* first = nullptr;
    for (const Hook& hook : plan_.hooks) {
      if (!Writes(hook.action) || IsAtomic(hook.action)) continue;
      if (std::ranges::count(hook.objects, record.object) == 0) continue;
      sure = first == nullptr;
      if (sure) first = &hook;
    }
    return first;
  }

  Finding Conflict(const Hook& hook, const Record& record) const {
    const Problem problem = ProblemOf(record);
    const bool local = plan_.objects[record.object].space == Space::kLocal;
    const auto kind = static_cast<CellKind>(record.key >> 4 & 3);
    const uint32_t other = record.other >> kItemShift & kItemMask;
    const bool crowd =
        kind != CellKind::kWrite && (record.other >> kExtraShift & kSharedByGroups) != 0;
    const bool other_group = GroupOf(other) != GroupOf(record.item & kItemMask);
    bool sure = false;
    const Hook* earlier = EarlierHook(record, sure);

    // A cell keeps one of several readers, which can be the very item that now writes.
    std::string who = Item(other, true);
    if (problem == Problem::kRaceWithEarlierWrite) {
      who = StrCat("a work-item in the group of ", who);
    } else if (other == (record.item & kItemMask) || (crowd && !other_group)) {
      who = "another work-item";
      sure = false;
    }
    Finding finding = {.rule = Rule::kKernelRace,
                       .message = StrCat("work-items race on ", Name(record.object)),
                       .sites = {Access(hook, record)},
                       .notes = StorageNote(record.object)};
    if (earlier != nullptr) {
      const bool same_name = std::ranges::count(earlier->objects, record.object) != 0;
      finding.sites.push_back(SiteOf(*earlier,
                                     StrCat(who, " ", Verb(earlier->action), " ",
                                            same_name ? Element(record) : "the same bytes",
                                            sure ? "" : ", here or at another such access"),
                                     "nothing orders that after"));
      if (!same_name) finding.notes.emplace_back("the launch has the same memory in two arguments");
    }

    const char* fence = local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
    if (other_group || crowd) {
      finding.notes.emplace_back("they are in different work-groups, which no barrier can order");
      finding.fix =
          "give each work-item its own elements, use atomics, or split the kernel in two launches";
    } else {
      finding.fix = StrCat("put barrier(", fence,
                           ") between the accesses, give each work-item its own "
                           "elements, or use atomics");
    }
    if (problem == Problem::kFence) {
      const char* space = local ? "local" : "global";
      finding.rule = Rule::kBarrierFence;
      finding.message = StrCat("a barrier does not fence the ", space,
                               " memory that work-items exchange across it");
      finding.sites[0].intro = "after it";
      if (earlier != nullptr) finding.sites[1].intro = "before it";
      finding.sites.insert(finding.sites.begin(),
                           SiteOf(plan_.hooks[record.detail], StrCat("its flags lack ", fence)));
      finding.notes.emplace_back("a barrier orders only the address spaces that its flags name");
      finding.fix = StrCat("add ", fence, " to the barrier's flags");
    } else if (hook.form == Form::kCopy || hook.form == Form::kCopySource) {
      finding.rule = Rule::kAsyncCopy;
      finding.message =
          StrCat("an asynchronous copy races with an earlier access to ", Name(record.object));
      finding.sites[0].detail = StrCat("the copy ", Verb(hook.action), " ", Element(record));
      finding.notes.emplace_back("a copy does not wait for the other work-items");
      if (!other_group) finding.fix = StrCat("put barrier(", fence, ") before the copy");
    }
    Temper(finding, record, hook, earlier);
    return finding;
  }

  // Lowers the severity of a conflict that may do no harm.
  void Temper(Finding& finding, const Record& record, const Hook& hook, const Hook* earlier) const {
    const Problem problem = ProblemOf(record);
    const Object& object = plan_.objects[record.object];
    const auto lower = [&](Severity severity, const char* why) {
      finding.severity = severity;
      finding.notes.emplace_back(why);
    };
    const auto peeks = [](const Hook& read, const Hook& atomic) {
      return read.peeks && IsAtomic(atomic.action);
    };
    if (problem == Problem::kSameValue) {
      lower(Severity::kNote, "both store the same value, so every order gives the same result");
    } else if (plan_.orders_by_atomics) {
      lower(
          Severity::kNote,
          "the kernel has locks or fences, which clsan does not follow and which may order these");
    } else if (earlier == nullptr) {
      lower(Severity::kWarning, "the kernel has too many accesses for the other one to be named");
    } else if (peeks(hook, *earlier) || peeks(*earlier, hook)) {
      lower(Severity::kNote,
            "the plain read only prepares an atomic operation, which tolerates a stale value");
    } else if (problem == Problem::kFence && earlier->action == Action::kRead &&
               object.space == Space::kGlobal && object.staged) {
      lower(Severity::kWarning,
            "real devices keep this order if the value read is in local memory by the barrier");
    } else if (hook.action == Action::kWrite && earlier->action == Action::kWrite &&
               finding.rule != Rule::kAsyncCopy && !(HashesValue(hook) && HashesValue(*earlier))) {
      lower(Severity::kWarning,
            "this is harmless if both store the same value, which clsan cannot tell here");
    }
  }

  const std::vector<uint32_t> tags_;
  const bool unset_stored_;
};

bool IsConflict(const Finding& finding) {
  return finding.severity == Severity::kError &&
         (finding.rule == Rule::kKernelRace || finding.rule == Rule::kBarrierFence);
}

}  // namespace

std::vector<Finding> DescribeRecords(const Plan& plan, const Launch& launch, const Header& header) {
  if (header.has_records == 0) return {};
  std::vector<Record> records;
  std::ranges::copy_if(header.records, std::back_inserter(records),
                       [](const Record& record) { return record.key != 0; });
  const Describer describer(plan, launch, header);
  std::erase_if(records, [&](const Record& record) { return !describer.IsSound(record); });
  // A read that races with a write may come first and find no value, so conflicts go first.
  std::ranges::sort(records, {}, [](const Record& record) {
    return std::pair(ProblemOf(record) == Problem::kUnset, record.key);
  });
  // Whatever else happens after a group has split is an effect of that.
  const auto diverges = [](const Record& record) {
    return ProblemOf(record) == Problem::kDivergence;
  };
  if (std::ranges::any_of(records, diverges)) std::erase_if(records, std::not_fn(diverges));

  std::vector<Finding> findings;
  std::set<uint32_t> contested;
  std::set<std::pair<uint32_t, Severity>> unset;
  std::set<std::tuple<Rule, Severity, std::set<std::pair<std::string, int>>>> seen;
  for (const Record& record : records) {
    Finding finding = describer.Describe(record);
    const bool in_memory = plan.hooks[(record.key >> 8) - 1].form != Form::kUse;
    if (ProblemOf(record) == Problem::kUnset && in_memory && contested.contains(record.object))
      continue;
    // Private values pass from one variable to the next, so those count as one.
    if (ProblemOf(record) == Problem::kUnset) {
      const bool shared = in_memory && plan.objects[record.object].space != Space::kPrivate;
      if (!unset.emplace(shared ? record.object : UINT32_MAX, finding.severity).second) continue;
    }
    if (IsConflict(finding)) contested.insert(record.object);
    // One barrier, or one branch, is the cause whichever accesses show it.
    const bool by_first =
        finding.rule == Rule::kBarrierFence || finding.rule == Rule::kBarrierDivergence;
    std::set<std::pair<std::string, int>> places;
    for (const Site& site : finding.sites) {
      if (site.frames.empty() || (by_first && !places.empty())) continue;
      places.emplace(site.frames[0].file, site.frames[0].line);
    }
    if (seen.emplace(finding.rule, finding.severity, places).second)
      findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clsan::kernels
