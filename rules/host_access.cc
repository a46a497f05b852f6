// unsynced-host-read, unsynced-host-write, use-after-unmap and map-access: the host touching memory
// that it does not own yet, or any more.
#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/rules.h"
#include "rules/wording.h"

namespace clsan {
namespace {

using absl::StrCat;
using Reason = Claim::Reason;

const char* Verb(const HostAccess& access) { return access.write ? "wrote" : "read"; }

Rule Unsynced(const HostAccess& access) {
  return access.write ? Rule::kUnsyncedHostWrite : Rule::kUnsyncedHostRead;
}

Finding Unfinished(const Claim& claim, const HostAccess& access) {
  const bool incoming = claim.reason != Reason::kOutgoing;
  const char* what = claim.reason == Reason::kMapPending ? "map" : incoming ? "read" : "write";
  Finding finding{.rule = Unsynced(access),
                  .message = StrCat("the host ", Verb(access), " memory that a non-blocking ", what,
                                    " may still be ", incoming ? "filling" : "sending"),
                  .sites = {SiteOf(claim)},
                  .fix = StrCat("call clFinish, or wait for the ", what, "'s event, before ",
                                incoming ? "using the data" : "changing the source")};
  if (const Chain* gate = claim.command->after.ClosedGate()) {
    finding.severity = access.write ? Severity::kNote : Severity::kWarning;
    finding.notes.push_back(
        StrCat("user event #", gate->event_number,
               " still holds the command back, so the memory has its old contents"));
  }
  return finding;
}

Finding ThroughMapping(const Claim& claim, const HostAccess& access) {
  const Mapping& mapping = *claim.mapping;
  const uint64_t size = mapping.host.hull().size();
  const auto offset = static_cast<int64_t>(access.address - mapping.pointer);
  if (offset >= 0 && static_cast<uint64_t>(offset) < size) {
    return {.rule = Rule::kMapAccess,
            .message = "the host wrote through a pointer that was mapped for reading only",
            .sites = {SiteOf(claim)},
            .notes = {"a driver need not copy such a mapping back, so the write may be lost"},
            .fix = "add CL_MAP_WRITE to the map's flags"};
  }
  return {
      .rule = Rule::kMapAccess,
      .message = StrCat("the host wrote ", offset < 0 ? "before the start" : "past the end",
                        " of a mapping of ", size, " bytes",
                        access.by_checksum ? "" : StrCat(", at offset ", offset)),
      .sites = {SiteOf(claim)},
      .fix =
          "map all the bytes that are used; the pointer stands for the region's first byte, not "
          "the buffer's"};
}

Finding AfterUnmap(const Claim& claim, const HostAccess& access) {
  const Mapping& mapping = *claim.mapping;
  const bool was_unmapped = mapping.unmap != mapping.map;
  return {
      .rule = Rule::kUseAfterUnmap,
      .message = StrCat("the host ", Verb(access), " through a mapped pointer after ",
                        was_unmapped ? "its unmap" : "its object was released"),
      .sites = {{.intro = was_unmapped ? "it was unmapped by" : "the object was released",
                 .stack = was_unmapped ? mapping.unmap->call.stack : mapping.memory->released.stack,
                 .detail = was_unmapped ? Name(*mapping.unmap) : Name(*mapping.memory)},
                SiteOf(mapping, "and mapped by")},
      .fix = "finish with the pointer, and those derived from it, before enqueuing the unmap"};
}

Finding BehindObject(const Claim& claim, const HostAccess& access) {
  const Memory& memory = *claim.memory;
  Finding finding{
      .rule = Unsynced(access),
      .message = StrCat("the host ", Verb(access), " the memory ",
                        memory.IsSvm() ? "of " : "behind ", Name(memory), " without mapping it"),
      .sites = {SiteOf(claim)},
      .notes = {StrCat("a device may keep its own copy of ",
                       memory.IsSvm() ? "coarse-grained SVM" : "CL_MEM_USE_HOST_PTR memory",
                       "; only a map makes the two agree, clFinish does not")},
      .fix = StrCat("access it between ", memory.IsSvm() ? "clEnqueueSVMMap" : "clEnqueueMapBuffer",
                    " and the unmap")};
  if (!access.write && !claim.certain) finding.severity = Severity::kWarning;
  return finding;
}

}  // namespace

void Rules::OnHostAccess(const Claim& claim, const HostAccess& access) {
  Finding finding;
  switch (claim.reason) {
    case Reason::kMapped:
      finding = ThroughMapping(claim, access);
      break;
    case Reason::kUnmapped:
      finding = AfterUnmap(claim, access);
      break;
    case Reason::kBehindObject:
      finding = BehindObject(claim, access);
      break;
    default:
      finding = Unfinished(claim, access);
      if (const SyncAttempt* attempt = tracker_.SyncAttemptAfter(*claim.command);
          attempt != nullptr && !access.by_checksum) {
        finding.notes.push_back(WhyNoWait(*attempt, *claim.command));
      }
  }
  if (access.by_checksum) {
    finding.sites.push_back(
        {.intro = "the contents had changed by the time of", .stack = access.stack});
    finding.notes.emplace_back(
        "no watchpoint covered those bytes, so the line of the write is unknown");
  } else {
    finding.sites.insert(finding.sites.begin(), {.stack = access.stack});
  }
  ReportUnordered(std::move(finding));
}

}  // namespace clsan
