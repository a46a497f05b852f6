// use-after-release for objects shared with another API: a use outside acquire and release.
#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {

void Rules::OnUnacquiredUse(const Access& access) {
  // Behind a user event, the command may follow an acquire that is still to be enqueued.
  if (access.command->after.ClosedGate() != nullptr) return;
  const Memory& root = access.memory->Root();
  const bool was_released = root.handed_back.stack != StackId::kNone;
  // The specification demands the acquire of external memory too, but its own samples leave it out.
  const bool proven = access.basis >= Basis::kSource && !root.is_external;
  Finding finding{
      .rule = Rule::kUseAfterRelease,
      .severity = proven ? Severity::kError : Severity::kWarning,
      .message = absl::StrCat("a command uses ", Name(root),
                              was_released ? " after it was released to the API that shares it"
                                           : ", which another API shares, without acquiring it"),
      .sites = {SiteOf(access),
                {.intro = was_released ? "it was handed back" : "it was imported",
                 .stack = (was_released ? root.handed_back : root.created).stack,
                 .detail = (was_released ? root.handed_back : root.created).function}},
      .fix = "enqueue the command after the object's acquire and before its release"};
  ReportUnordered(std::move(finding));
}

}  // namespace clsan
