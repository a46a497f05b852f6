// kernel-arg-race: threads that mix up the arguments of one cl_kernel.
#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {

void Rules::OnArgumentClash(const Kernel& kernel, const ArgumentClash& clash) {
  using absl::StrCat;
  Finding finding{
      .rule = Rule::kKernelArgRace,
      .severity = clash.simultaneous ? Severity::kError : Severity::kWarning,
      .message =
          StrCat("one thread changed ", NameArgument(kernel, clash.index), " of ", Name(kernel),
                 clash.simultaneous ? " while another was launching it"
                                    : " between another thread's setting it and its launch"),
      .sites = {{.stack = clash.launch.call.stack,
                 .detail = StrCat("thread ", clash.launch.thread, " launches ", Introduce(kernel))},
                {.intro = "the other thread",
                 .stack = clash.foreign_set.call.stack,
                 .detail = StrCat("thread ", clash.foreign_set.thread, " sets the argument")}},
      .notes = {"arguments belong to the cl_kernel, not to the thread that set them"},
      .fix =
          "give each thread its own kernel (clCreateKernel or clCloneKernel), or hold one lock "
          "from the first clSetKernelArg until the launch returns",
      .kernel = kernel.name};
  if (clash.own_set.thread != 0) {
    finding.notes.push_back(StrCat("thread ", clash.launch.thread, " had set its own value at ",
                                   At(clash.own_set.call.stack)));
  }
  reporter_.Report(std::move(finding));
}

}  // namespace clsan
