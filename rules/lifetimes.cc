// use-after-release and object-leak.
#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {

using absl::StrCat;

void Rules::OnStaleUse(const StaleUse& use) {
  const Object& object = use.object;
  const bool is_svm = object.kind == ObjectKind::kSvm;
  Finding finding{
      .rule = Rule::kUseAfterRelease,
      .message =
          StrCat(Name(object),
                 use.is_release ? is_svm ? " is freed again" : " is released again" : " is used",
                 is_svm ? " after it was freed" : " after its last reference was released"),
      .sites = {{.stack = use.call.stack,
                 .detail = StrCat(use.call.function, " with ", Introduce(object))},
                {.intro = is_svm ? "it was freed" : "its last reference was released",
                 .stack = object.released.stack,
                 .detail = object.released.function}},
      .fix = "release it after its last use"};
  if (use.kernel != nullptr) {
    const Argument& argument = use.kernel->arguments[use.argument];
    finding.kernel = use.kernel->name;
    finding.sites.push_back(
        {.intro = StrCat("it is still ", NameArgument(*use.kernel, use.argument), " of ",
                         Name(*use.kernel)),
         .stack = argument.set.call.stack});
    finding.notes.emplace_back(
        "a kernel does not keep its arguments alive; an enqueued launch does");
    finding.fix = "release it after the launch has been enqueued, or set the argument anew";
  }
  if (use.is_release && !is_svm) {
    finding.fix =
        "release each reference once; retain a handle that came from a query before releasing it";
  }
  if (object.alive() && !use.is_release) {
    finding.severity = Severity::kNote;
    finding.notes.emplace_back("it still exists, but only because objects made from it do");
  }
  reporter_.Report(std::move(finding));
}

void Rules::OnObjectsLeft(const Object& example, uint64_t count) {
  const bool is_svm = example.kind == ObjectKind::kSvm;
  Finding finding{
      .rule = Rule::kObjectLeak,
      .severity = Severity::kWarning,
      .message =
          StrCat(KindOf(example), "s created here are never ", is_svm ? "freed" : "released"),
      .sites = {{.stack = example.created.stack,
                 .detail = StrCat(example.created.function, "; the first is ", Name(example))}},
      .fix = is_svm ? "call clSVMFree" : "release each one when it is no longer needed",
      .count = count};
  if (example.last_retained != StackId::kNone) {
    finding.notes.push_back(StrCat("it was last retained at ", At(example.last_retained),
                                   ", and each retain needs a release"));
  }
  if (example.kind == ObjectKind::kEvent) {
    finding.fix = "call clReleaseEvent, or pass NULL where the event is not needed";
  }
  reporter_.Report(std::move(finding));
}

}  // namespace clsan
