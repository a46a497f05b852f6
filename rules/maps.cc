// map-overlap, mapped-in-use, bad-unmap and map-leak.
#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {
namespace {

using absl::StrAppend;
using absl::StrCat;

// How to make sure that `mapping` has ended before `command`, which was enqueued after its map.
void ExplainUnmap(const Mapping& mapping, const Command& command, Finding& finding) {
  if (!mapping.unmap || mapping.unmap->number > command.number) {
    finding.fix = StrCat("unmap first, and order the unmap before command #", command.number);
    return;
  }
  finding.sites.push_back(
      {.intro = "the unmap was enqueued, but nothing orders it first",
       .stack = mapping.unmap->call.stack,
       .detail = StrCat(Name(*mapping.unmap), ", on ", Name(*mapping.unmap->queue))});
  finding.notes.emplace_back(
      "a mapping lasts until its unmap command has run, not until the call returns");
  finding.fix = StrCat("put the unmap's event in the wait list of command #", command.number,
                       ", or call clFinish on ", Name(*mapping.unmap->queue), " after the unmap");
}

Finding MapOverlap(const Conflict& conflict) {
  Finding finding{
      .rule = Rule::kMapOverlap,
      .message = StrCat(
          "two live mappings of ", Name(conflict.later.memory->Root()), " overlap, and ",
          conflict.earlier.write && conflict.later.write ? "both are" : "one is", " for writing"),
      .sites = {SiteOf(conflict.later), SiteOf(conflict.earlier, "it overlaps")}};
  ExplainUnmap(*conflict.earlier.mapping, *conflict.later.command, finding);
  StrAppend(&finding.fix, "; or map disjoint regions");
  return finding;
}

Finding MappedInUse(const Conflict& conflict) {
  const bool mapped_first = static_cast<bool>(conflict.earlier.mapping);
  const Mapping& mapping = *(mapped_first ? conflict.earlier : conflict.later).mapping;
  const Access& use = mapped_first ? conflict.later : conflict.earlier;
  // Any use of an object mapped for writing is undefined, and passing it to a kernel whose source
  // has such an access is a use.
  const bool proven = conflict.BothHappen() || (mapping.writable && use.basis == Basis::kSource);
  Finding finding{.rule = Rule::kMappedInUse,
                  .severity = proven ? Severity::kError : Severity::kWarning};
  finding.message = StrCat("a command ",
                           mapping.writable ? "uses "
                           : proven         ? "writes "
                                            : "may write ",
                           Name(*use.memory), " while ",
                           use.memory == mapping.memory ? "it" : Name(*mapping.memory),
                           mapped_first ? " is" : " may already be", " mapped for ",
                           mapping.writable ? "writing" : "reading");
  if (mapped_first) {
    finding.sites = {SiteOf(use), SiteOf(mapping, "the mapping")};
    ExplainUnmap(mapping, *use.command, finding);
  } else {
    finding.sites = {SiteOf(mapping), SiteOf(use, "nothing orders the map after")};
    finding.fix =
        StrCat("put the event of command #", use.command->number, " in the map's wait list");
  }
  if (conflict.shared_bytes == Conflict::SharedBytes::kNone) {
    finding.notes.emplace_back(
        "the bytes differ, but a mapping of any part rules out the whole object");
  }
  return finding;
}

}  // namespace

Finding Rules::MappingConflict(const Conflict& conflict) {
  return conflict.earlier.mapping && conflict.later.mapping ? MapOverlap(conflict)
                                                            : MappedInUse(conflict);
}

void Rules::OnSharedAddress(const Mapping& earlier, const Mapping& later) {
  reporter_.Report(
      {.rule = Rule::kMapOverlap,
       .message = StrCat("the driver returned one host address, ",
                         NameAddress(*earlier.host.FirstSharedByte(later.host)),
                         ", for two live mappings of different storage"),
       .sites = {SiteOf(later), SiteOf(earlier, "the address already belongs to")},
       .notes =
           {"the program's calls are correct: the driver is at fault, and data written through "
            "one pointer will overwrite the other region"},
       .fix = "report this to the driver's vendor; until it is mended, use clEnqueueReadBuffer and "
              "clEnqueueWriteBuffer, or keep only one of the regions mapped at a time"});
}

void Rules::OnUnmatchedUnmap(const Memory& memory, uint64_t pointer, const CallSite& call) {
  Finding finding{
      .rule = Rule::kBadUnmap,
      .message = StrCat(NameAddress(pointer), " is not a live mapping of ", Name(memory)),
      .sites = {{.stack = call.stack, .detail = StrCat(call.function, " of ", Introduce(memory))}},
      .fix = "unmap exactly the pointer that the map returned, once, with the same object"};
  const Mapping* closed = memory.last_closed.get();
  if (closed != nullptr && closed->pointer == pointer && closed->unmap) {
    finding.sites.push_back(
        {.intro = "it was already unmapped", .stack = closed->unmap->call.stack});
  } else if (auto next = memory.open_mappings.upper_bound(pointer);
             next != memory.open_mappings.begin()) {
    const Mapping& before = *std::prev(next)->second;
    if (pointer - before.pointer <= before.host.hull().size()) {
      finding.sites.push_back(SiteOf(before, StrCat("it points ", pointer - before.pointer,
                                                    " bytes into the mapping made by")));
    }
  }
  reporter_.Report(std::move(finding));
}

void Rules::OnUnmapBeforeMap(const Mapping& mapping) {
  ReportUnordered(
      {.rule = Rule::kBadUnmap,
       .message = "an unmap may run before its map has finished",
       .sites = {{.stack = mapping.unmap->call.stack,
                  .detail = StrCat(Name(*mapping.unmap), ", on ", Name(*mapping.unmap->queue))},
                 SiteOf(mapping, "nothing orders it after")},
       .fix = "put the map's event in the unmap's wait list"});
}

void Rules::OnMappingLeft(const Mapping& mapping) {
  const Memory& memory = *mapping.memory;
  Finding finding{.rule = Rule::kMapLeak,
                  .severity = Severity::kWarning,
                  .message = StrCat("a mapping of ", Name(memory), " is never unmapped"),
                  .sites = {SiteOf(mapping)},
                  .fix = "unmap it on every path, before the object is released"};
  if (!memory.alive()) {
    // Nothing can be lost, and the SVM allocator of OpenCL's C++ bindings does just this.
    if (memory.IsSvm()) finding.severity = Severity::kNote;
    finding.sites.push_back(
        {.intro = "the object was released while mapped", .stack = memory.released.stack});
  }
  reporter_.Report(std::move(finding));
}

}  // namespace clsan
