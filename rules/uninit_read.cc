// uninit-read on the host's side: reading back bytes that nothing wrote.
#include "absl/strings/str_cat.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {

void Rules::OnUnwrittenRead(const Access& access, Range first, bool all) {
  if (!TrustsOrdering()) return;  // The unknown function may have written them.
  reporter_.Report(
      {.rule = Rule::kUninitRead,
       .severity = all ? Severity::kWarning : Severity::kNote,
       .message = absl::StrCat("the host reads back ", all ? "only" : "some", " bytes of ",
                               Name(*access.memory), " that nothing has written"),
       .sites = {SiteOf(access),
                 {.intro = "it was created without contents",
                  .stack = access.memory->Root().created.stack,
                  .detail = absl::StrCat("the first unwritten run is bytes ",
                                         first.begin - access.memory->extent.begin, "..",
                                         first.end - access.memory->extent.begin)}},
       .notes =
           {"a new memory object holds whatever was there before, which is often zero in tests"},
       .fix = "write or fill it first, or check that the kernel's output goes to this object"});
}

}  // namespace clsan
