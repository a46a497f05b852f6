#include "rules/wording.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace clsan {
namespace {

using absl::StrAppend;
using absl::StrCat;

absl::string_view KindOfMemory(MemoryType type) {
  switch (type) {
    case MemoryType::kBuffer:
      return "buffer";
    case MemoryType::kSubBuffer:
      return "sub-buffer";
    case MemoryType::kImage:
      return "image";
    default:
      return "memory object";
  }
}

std::string NameQueue(const Queue& queue) {
  return StrCat(queue.in_order ? "" : "out-of-order ", Name(queue), " of device #",
                queue.device_number);
}

bool CanBlock(absl::string_view function) {
  for (const char* prefix : {"clEnqueueRead", "clEnqueueWrite", "clEnqueueMap", "clEnqueueSVMMap",
                             "clEnqueueSVMMemcpy"}) {
    if (absl::StartsWith(function, prefix)) return true;
  }
  return false;
}

}  // namespace

absl::string_view KindOf(const Object& object) {
  static constexpr absl::string_view kNames[kObjectKinds] = {
      "sub-device", "context", "queue", "", "program", "kernel", "event", "sampler", "SVM block"};
  if (object.kind != ObjectKind::kMemory) return kNames[static_cast<int>(object.kind)];
  return KindOfMemory(static_cast<const Memory&>(object).type);
}

std::string Name(const Object& object) {
  std::string name = StrCat(KindOf(object), " #", object.number);
  if (object.kind == ObjectKind::kKernel) {
    StrAppend(&name, " \"", static_cast<const Kernel&>(object).name, "\"");
  }
  return name;
}

std::string Introduce(const Object& object) {
  std::string text = StrCat(Name(object), " (");
  if (object.kind == ObjectKind::kMemory) {
    const auto& memory = static_cast<const Memory&>(object);
    if (memory.root) {
      StrAppend(&text, "bytes ", memory.extent.begin, "..", memory.extent.end, " of ",
                Name(*memory.root), ", ");
    }
  }
  return StrCat(text, object.adopted ? "first seen at " : "created at ", At(object.created.stack),
                ")");
}

std::string Name(const Command& command) {
  std::string name = StrCat("command #", command.number, ", ", command.call.function);
  if (command.kernel) StrAppend(&name, " of \"", command.kernel->name, "\"");
  if (CanBlock(command.call.function)) {
    StrAppend(&name, command.blocking ? " (blocking)" : " (non-blocking)");
  }
  return name;
}

std::string NameArgument(const Kernel& kernel, size_t index) {
  const bool named = index < kernel.parameters.size() && !kernel.parameters[index].name.empty();
  return StrCat("argument ", index, named ? StrCat(" (", kernel.parameters[index].name, ")") : "");
}

std::string NameAddress(uint64_t address) { return StrCat("0x", absl::Hex(address)); }

std::string NameBytes(const Memory& memory, const Region& region) {
  const Range hull = region.hull();
  const std::string rows = region.contiguous() ? ""
                                               : StrCat(region.row_count(), " rows of ",
                                                        region.row_size(), " bytes in ");
  if (memory.type == MemoryType::kHost) {
    return StrCat(rows, hull.size(), " bytes of host memory at ", NameAddress(hull.begin));
  }
  return StrCat(rows, "bytes ", hull.begin - memory.extent.begin, "..",
                hull.end - memory.extent.begin, " of ", Introduce(memory));
}

std::string Name(const CallSite& call) { return StrCat(call.function, " at ", At(call.stack)); }

Site SiteOf(const Mapping& mapping, std::string intro) {
  return {.intro = std::move(intro),
          .stack = mapping.map->call.stack,
          .detail = StrCat(Name(*mapping.map), " maps ", NameBytes(*mapping.memory, mapping.region),
                           mapping.writable ? " for writing" : " for reading", ", on ",
                           NameQueue(*mapping.map->queue))};
}

Site SiteOf(const Access& access, std::string intro) {
  if (access.mapping) return SiteOf(*access.mapping, std::move(intro));
  const Command& command = *access.command;
  std::string detail = StrCat(Name(command), " ");
  if (access.basis < Basis::kMeasured) {
    StrAppend(&detail, access.write ? "may write " : "may read ", Introduce(*access.memory));
  } else {
    StrAppend(&detail,
              access.unmaps  ? "takes away "
              : access.write ? "writes "
                             : "reads ",
              access.basis == Basis::kMeasured ? "within " : "",
              NameBytes(*access.memory, access.region));
  }
  if (command.kernel && access.argument >= 0) {
    StrAppend(&detail, " through ", NameArgument(*command.kernel, access.argument));
  }
  StrAppend(&detail, ", on ", NameQueue(*command.queue));
  return {.intro = std::move(intro), .stack = command.call.stack, .detail = std::move(detail)};
}

Site SiteOf(const Claim& claim) {
  if (claim.mapping) return SiteOf(*claim.mapping, "the memory was mapped by");
  if (claim.reason == Claim::Reason::kBehindObject) {
    const Memory& memory = *claim.memory;
    if (!claim.command)
      return {
          .intro = "the memory is behind", .stack = memory.created.stack, .detail = Name(memory)};
    return {.intro = StrCat("the memory belongs to ", Introduce(memory), ", last used by"),
            .stack = claim.command->call.stack,
            .detail = StrCat(Name(*claim.command), ", on ", NameQueue(*claim.command->queue))};
  }
  const bool incoming = claim.reason == Claim::Reason::kIncoming;
  const Region& bytes = claim.addresses;
  return {.intro = StrCat("the memory is the ", incoming ? "destination" : "source", " of ",
                          Name(*claim.command)),
          .stack = claim.command->call.stack,
          .detail = StrCat(
              bytes.row_size() * bytes.row_count(), " bytes",
              claim.memory ? StrCat(incoming ? " from " : " to ", Introduce(*claim.memory)) : "",
              ", on ", NameQueue(*claim.command->queue))};
}

std::string WhyNoWait(const SyncAttempt& attempt, const Command& command) {
  const std::string call = Name(attempt.call);
  const std::string target = StrCat("command #", command.number);
  const bool same_queue = attempt.queue_number == command.queue->number;
  switch (attempt.kind) {
    case SyncAttempt::Kind::kFlush:
      return StrCat(call, " only submits commands to the device; it waits for none of them");
    case SyncAttempt::Kind::kBarrier:
      return StrCat(call, " orders commands in its own queue; it does not make the host wait");
    case SyncAttempt::Kind::kMarker:
      return StrCat(call,
                    " only yields an event; it holds back neither the host nor later commands");
    case SyncAttempt::Kind::kPoll:
      return StrCat(call, " did not find ", target, " complete");
    case SyncAttempt::Kind::kEventWait:
      return StrCat(call, " waits for other events, which do not depend on ", target);
    case SyncAttempt::Kind::kBlocking:
      if (same_queue) {
        return StrCat(call, " blocks for itself only; it does not drain an out-of-order queue");
      }
      [[fallthrough]];
    case SyncAttempt::Kind::kFinish:
      return StrCat(call, " waits on queue #", attempt.queue_number, ", but ", target, " is on ",
                    Name(*command.queue));
  }
  return "";
}

}  // namespace clsan
