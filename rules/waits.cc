// missing-flush and deadlock: waits that may never end.
#include "absl/strings/str_cat.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {

using absl::StrCat;

void Rules::OnUnflushedWait(const CallSite& wait, const Command& producer,
                            const Command& consumer) {
  reporter_.Report(
      {.rule = Rule::kMissingFlush,
       .severity = Severity::kWarning,
       .message = StrCat("the host waits for a command of ", Name(*producer.queue),
                         ", which was never flushed"),
       .sites = {{.stack = wait.stack,
                  .detail = StrCat(wait.function, " waits for command #", consumer.number, " on ",
                                   Name(*consumer.queue))},
                 {.intro = "which waits for the event of",
                  .stack = producer.call.stack,
                  .detail = StrCat(Name(producer), ", on ", Introduce(*producer.queue))}},
       .notes =
           {"a blocking call flushes its own queue only; a driver that submits lazily hangs here"},
       .fix = StrCat("call clFlush on ", Name(*producer.queue), " after enqueuing command #",
                     producer.number)});
}

void Rules::OnGateAbandoned(const Event& event) {
  reporter_.Report(
      {.rule = Rule::kDeadlock,
       .message = StrCat("user event #", event.number,
                         " is released unset, so the commands that wait for it can never run"),
       .sites = {{.stack = event.released.stack, .detail = "its last reference is released"},
                 {.intro = "the event", .stack = event.created.stack, .detail = "created"}},
       .fix = "call clSetUserEventStatus before releasing the event"});
}

void Rules::OnWaitInCallback(const CallSite& wait) {
  reporter_.Report(
      {.rule = Rule::kDeadlock,
       .severity = Severity::kWarning,
       .message = StrCat(wait.function, " blocks inside a callback"),
       .sites = {{.stack = wait.stack, .detail = "waits for unfinished commands"}},
       .notes = {"the callback may run on the very thread of the driver's that has to finish them"},
       .fix = "enqueue without blocking, call clFlush, and go on in that command's callback"});
}

Finding Rules::Deadlock(const CallSite& wait, const Chain& gate, bool proven) {
  return {
      .rule = Rule::kDeadlock,
      .severity = proven ? Severity::kError : Severity::kWarning,
      .message = StrCat(wait.function, " is blocked by user event #", gate.event_number,
                        proven ? ", which no thread is left to set"
                               : ", which was still unset when the program was ended"),
      .sites = {{.stack = wait.stack, .detail = "waits for that event, or for a command behind it"},
                {.intro = "the event",
                 .stack = gate.event_created,
                 .detail = "created, and never set"}},
      .fix = "call clSetUserEventStatus before blocking, or from another thread"};
}

}  // namespace clsan
