// host-ptr-alias: one piece of host memory behind two memory objects.
#include "absl/strings/str_cat.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {

void Rules::OnBackingShared(const Access& access, const Memory& other) {
  const Memory& memory = access.memory->Root();
  const Range shared = {std::max(memory.backing.begin, other.backing.begin),
                        std::min(memory.backing.end, other.backing.end)};
  const bool written = memory.last_write || other.last_write;
  // The sites are the two creations, so that all the commands on the pair make one finding.
  reporter_.Report(
      {.rule = Rule::kHostPtrAlias,
       .severity = written ? Severity::kError : Severity::kWarning,
       .message = absl::StrCat("commands use both ", Name(memory), " and ", Name(other),
                               ", which were made from the same ", shared.size(),
                               " bytes of host memory at ", NameAddress(shared.begin)),
       .sites = {{.stack = memory.created.stack,
                  .detail = absl::StrCat(Name(memory), ", used by ", Name(access.command->call))},
                 {.intro = "the memory is also behind",
                  .stack = other.created.stack,
                  .detail = absl::StrCat(Name(other), ", used by ", Name(other.last_use->call))}},
       .notes = {"with CL_MEM_USE_HOST_PTR a device may cache each object separately, so neither "
                 "need see what is written through the other"},
       .fix =
           "make one buffer and sub-buffers of it, or release one object before making the other"});
}

}  // namespace clsan
