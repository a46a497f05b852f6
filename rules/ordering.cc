// command-race, sub-buffer-alias and multi-device-write: commands that nothing orders.
#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/pictures.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {
namespace {

using absl::StrCat;
using SharedBytes = Conflict::SharedBytes;

Severity ErrorIf(bool proven) { return proven ? Severity::kError : Severity::kWarning; }

std::string HowToOrder(const Conflict& conflict) {
  const Command& earlier = *conflict.earlier.command;
  const Command& later = *conflict.later.command;
  return StrCat("put the event of command #", earlier.number, " in the wait list of command #",
                later.number,
                earlier.queue == later.queue
                    ? ", enqueue a barrier between them, or use an in-order queue"
                    : StrCat(", or call clFinish on ", Name(*earlier.queue), " between them"));
}

Finding CommandRace(const Conflict& conflict) {
  const bool proven = conflict.shared_bytes == SharedBytes::kProven;
  const Memory& memory = *conflict.later.memory;
  const bool on_host = memory.type == MemoryType::kHost;
  if (conflict.later.unmaps) {
    return {.rule = Rule::kUseAfterUnmap,
            .message = "a transfer uses a mapped pointer, and nothing orders it before the unmap",
            .fix = "make the unmap wait for the transfer's event"};
  }
  return {.rule = Rule::kCommandRace,
          .severity = ErrorIf(proven),
          .message =
              StrCat("two unordered commands ", proven ? "use" : "may use", " the same bytes of ",
                     on_host ? "host memory" : Name(memory), ", and ",
                     conflict.earlier.write && conflict.later.write ? "both write" : "one writes"),
          .fix = HowToOrder(conflict)};
}

Finding SubBufferAlias(const Conflict& conflict) {
  const Memory& a = *conflict.earlier.memory;
  const Memory& b = *conflict.later.memory;
  const bool one_command = conflict.earlier.command == conflict.later.command;
  const bool has_image = a.type == MemoryType::kImage || b.type == MemoryType::kImage;
  const bool has_parent = !a.root || !b.root;
  Finding finding{.rule = Rule::kSubBufferAlias, .severity = ErrorIf(conflict.BothHappen())};
  finding.message =
      &a == &b ? StrCat("one launch reads and writes ", Name(a), " through different arguments")
               : StrCat(Name(a), " and ", Name(b), " share storage, and are used ",
                        one_command ? "in one command" : "by unordered commands",
                        " while one is written");
  if (conflict.shared_bytes != SharedBytes::kProven) {
    finding.notes.emplace_back(
        "this is undefined even where the bytes differ: a driver may copy a whole object to a "
        "device and back, undoing the other write");
  }
  if (one_command) {
    finding.fix = has_image ? "write to a separate image or buffer"
                            : "use one buffer with offsets, or sub-buffers that do not overlap";
  } else if (has_image) {
    finding.fix = HowToOrder(conflict);
  } else {
    finding.fix =
        StrCat(has_parent ? "give every device or queue a sub-buffer of its own, and leave "
                            "the parent alone until all have finished"
                          : "make the sub-buffers disjoint",
               "; or ", HowToOrder(conflict));
  }
  return finding;
}

Finding MultiDeviceWrite(const Conflict& conflict, bool one_device) {
  Finding finding{.rule = Rule::kMultiDeviceWrite,
                  .severity = one_device ? Severity::kNote : ErrorIf(conflict.BothHappen())};
  finding.message =
      StrCat("two ", one_device ? "queues of one device" : "devices", " use ",
             Name(*conflict.later.memory), " with no order between them, and ",
             conflict.earlier.write && conflict.later.write ? "both write" : "one writes");
  if (conflict.shared_bytes == SharedBytes::kProven) {
    finding.notes.emplace_back("the two commands use some of the same bytes");
    finding.fix = HowToOrder(conflict);
    return finding;
  }
  finding.notes.emplace_back(
      one_device ? "the bytes differ, but the specification shares memory objects as a whole"
                 : "each device may work on its own copy of the whole object, so results can be "
                   "lost even where the bytes differ");
  finding.fix = StrCat("give each a disjoint sub-buffer; or ", HowToOrder(conflict));
  return finding;
}

bool UsesAtomics(const Access& access) {
  return access.argument >= 0 && access.command->kernel &&
         access.command->kernel->parameters[access.argument].atomic;
}

std::optional<Finding> Classify(const Conflict& conflict) {
  const Memory& a = *conflict.earlier.memory;
  const Memory& b = *conflict.later.memory;
  const Queue& first = *conflict.earlier.command->queue;
  const Queue& second = *conflict.later.command->queue;
  if (a.Root().IsSharedBytewise()) {
    // Kernels may share fine-grained memory through atomics, so only transfers prove a race.
    const bool exact =
        conflict.earlier.basis == Basis::kExact || conflict.later.basis == Basis::kExact;
    if (!exact || conflict.shared_bytes != SharedBytes::kProven) return std::nullopt;
    return CommandRace(conflict);
  }
  const bool two_views = &a != &b && !a.IsSvm() && !b.IsSvm();
  if (two_views || conflict.earlier.command == conflict.later.command)
    return SubBufferAlias(conflict);
  if (first.device != second.device) return MultiDeviceWrite(conflict, /*one_device=*/false);
  // Kernels on one device may share coarse-grained SVM as the work-groups of one launch would.
  if (a.Root().IsSvm() && UsesAtomics(conflict.earlier) && UsesAtomics(conflict.later))
    return std::nullopt;
  if (conflict.shared_bytes != SharedBytes::kNone) return CommandRace(conflict);
  if (&first == &second || a.Root().IsSvm()) return std::nullopt;
  return MultiDeviceWrite(conflict, /*one_device=*/true);
}

}  // namespace

void Rules::OnConflict(const Conflict& conflict) {
  std::optional<Finding> finding;
  const Command& earlier = *conflict.earlier.command;
  const Command& later = *conflict.later.command;
  if (conflict.earlier.mapping || conflict.later.mapping) {
    finding = MappingConflict(conflict);
  } else {
    finding = Classify(conflict);
    if (!finding) return;
    const bool one_command = &earlier == &later;
    finding->sites = {SiteOf(conflict.later),
                      SiteOf(conflict.earlier, one_command ? "and" : "nothing orders it after")};
    if (!one_command && earlier.queue == later.queue) {
      finding->notes.emplace_back(
          "an out-of-order queue may run its commands in any order, or at once");
    }
    const SyncAttempt* attempt = tracker_.SyncAttemptAfter(earlier);
    if (attempt != nullptr && attempt->after_command < later.number) {
      finding->notes.push_back(WhyNoWait(*attempt, earlier));
    }
  }
  if (!conflict.BothHappen()) {
    finding->notes.emplace_back(
        "the bytes that the kernel really touches were not measured, so it is taken to use all "
        "that "
        "its argument allows");
  }
  for (const Command* command : {&earlier, &later}) {
    if (command->kernel) finding->kernel = command->kernel->name;
  }
  finding->timeline = DrawTimeline(tracker_, conflict);
  finding->bytes = DrawBytes(conflict);
  ReportUnordered(*std::move(finding));
}

void Rules::ReportUnordered(Finding finding) {
  if (!TrustsOrdering() && finding.severity == Severity::kError) {
    finding.severity = Severity::kWarning;
    finding.notes.push_back(StrCat("the program called ", unknown_function_,
                                   ", which may supply the order unseen by clsan"));
  }
  reporter_.Report(std::move(finding));
}

}  // namespace clsan
