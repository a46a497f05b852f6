// host-ptr-freed and host-ptr-bounds: host memory that is gone, or was never there.
#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {

using absl::StrCat;

void Rules::OnHostFree(const Claim& claim, const HostFree& free) {
  const bool behind_object = claim.reason == Claim::Reason::kBehindObject || claim.mapping;
  const bool in_use = !behind_object || (claim.command && !claim.command->IsDone());
  Finding finding{.rule = Rule::kHostPtrFreed,
                  .severity = in_use ? Severity::kError : Severity::kWarning};
  finding.message =
      StrCat(free.function == nullptr ? "a function returned while its stack memory was"
                                      : StrCat(free.function, " took memory that was"),
             in_use ? " still needed by an unfinished command"
                    : StrCat(" still behind ", Name(*claim.memory)));
  const Site freed = {.intro = free.noticed_later ? "it was gone by the time of" : "",
                      .stack = free.stack};
  finding.sites = {freed, SiteOf(claim)};
  if (free.noticed_later) std::swap(finding.sites[0], finding.sites[1]);
  if (free.allocated != StackId::kNone) {
    finding.sites.push_back({.intro = "the memory was allocated", .stack = free.allocated});
  }
  if (const SyncAttempt* attempt = in_use ? tracker_.SyncAttemptAfter(*claim.command) : nullptr;
      attempt != nullptr && !free.noticed_later) {
    finding.notes.push_back(WhyNoWait(*attempt, *claim.command));
  }
  finding.fix = behind_object
                    ? "wait for its commands and release every object on the memory first, or "
                      "free it in a clSetMemObjectDestructorCallback"
                    : "wait for the command first, or make it blocking";
  ReportUnordered(std::move(finding));
}

void Rules::OnHostOverrun(const HostOverrun& overrun) {
  static constexpr const char* kLimits[] = {
      "its heap block", "its stack frame", "the accessible memory", "its mapping", "its SVM block"};
  const bool is_mapping = overrun.limit == HostOverrun::Limit::kMapping;
  const char* limit = kLimits[static_cast<int>(overrun.limit)];
  Finding finding{
      .rule = Rule::kHostPtrBounds,
      .message = StrCat(overrun.call.function, " names ", overrun.needed.size(),
                        " bytes of host memory, but ", limit, " ends after ",
                        overrun.available.end - overrun.needed.begin),
      .sites = {{.stack = overrun.call.stack,
                 .detail = StrCat("from ", NameAddress(overrun.needed.begin))}},
      .fix = "pass the size of the host array, in bytes, or make the array large enough"};
  if (overrun.allocated != StackId::kNone) {
    finding.sites.push_back(
        {.intro = is_mapping ? "the memory was mapped" : "the memory was allocated",
         .stack = overrun.allocated,
         .detail = StrCat(overrun.available.size(), " bytes")});
  }
  reporter_.Report(std::move(finding));
}

}  // namespace clsan
