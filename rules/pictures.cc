#include "rules/pictures.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "rules/wording.h"

namespace clsan {
namespace {

constexpr size_t kMaxSpans = 16;

}  // namespace

Timeline DrawTimeline(const Tracker& tracker, const Conflict& conflict) {
  std::map<uint64_t, const Command*> commands;
  for (const Command* command : tracker.RecentCommands()) {
    if (!command->IsDone()) commands[command->number] = command;
  }
  for (const Access* side : {&conflict.earlier, &conflict.later}) {
    for (const Command* command : {side->command.get(), side->Last()}) {
      if (command != nullptr) commands[command->number] = command;
    }
  }
  // The missing edge leaves from where the earlier access ends. An open mapping has no such place:
  // its map may well come first, and it is the unmap that is missing.
  const Command* last = conflict.earlier.Last();
  const Command* first = last != nullptr ? last : conflict.earlier.command.get();
  const Command* second = conflict.later.command.get();
  Timeline timeline;
  for (const auto& [number, command] : commands) {
    Timeline::Step step{.command = number,
                        .queue = Name(*command->queue),
                        .name = command->kernel ? command->kernel->name : command->call.function,
                        .at_fault = command == first || command == second};
    for (const auto& [other_number, other] : commands) {
      const bool seen_done =
          other->IsDone() && other_number < number && (other != first || last == nullptr);
      if (other != command && (other->HappensBefore(*command) || seen_done))
        step.after.push_back(other_number);
    }
    timeline.steps.push_back(std::move(step));
  }
  return timeline;
}

ByteMap DrawBytes(const Conflict& conflict) {
  const Memory& root = conflict.later.memory->Root();
  if (root.type == MemoryType::kHost) return {};
  ByteMap map{.name = Name(root), .size = root.extent.size()};
  const auto add = [&](std::string label, Range bytes, bool at_fault) {
    map.spans.push_back({std::move(label), bytes.begin, bytes.end, at_fault});
  };
  for (const Access* side : {&conflict.earlier, &conflict.later}) {
    const Memory& memory = *side->memory;
    if (side == &conflict.earlier || side->memory != conflict.earlier.memory) {
      if (memory.root) add(Name(memory), memory.extent, false);
      for (const auto& [pointer, mapping] : memory.open_mappings) {
        if (mapping.get() == side->mapping.get() || map.spans.size() >= kMaxSpans) continue;
        add(absl::StrCat("mapped by #", mapping->map->number), mapping->region.hull(), false);
      }
    }
    const char* verb = side->mapping ? "mapped" : side->write ? "written" : "read";
    add(absl::StrCat(verb, " by #", side->command->number), side->region.hull(), true);
  }
  return map;
}

}  // namespace clsan
