// The part of Tracker that follows mappings.
#include "tracker/tracker.h"

namespace clsan {
namespace {

// Whether two mappings that share addresses have the same storage at them.
bool AgreeOnStorage(const Mapping& a, const Mapping& b) {
  const Memory& root_a = a.memory->Root();
  const Memory& root_b = b.memory->Root();
  if (&root_a != &root_b) return !root_a.backing.empty() && !root_b.backing.empty();
  if (a.memory->type == MemoryType::kImage || b.memory->type == MemoryType::kImage) {
    return a.region.Overlaps(b.region);
  }
  return a.host.hull().begin - a.region.hull().begin == b.host.hull().begin - b.region.hull().begin;
}

}  // namespace

void Tracker::Open(Mapping& mapping, const Command& map) {
  mapping.map = &map;
  if (mapping.memory->Root().type == MemoryType::kFineSvm) return;  // Needs no map at all.
  const Access access = {.command = &map,
                         .memory = mapping.memory,
                         .region = mapping.region,
                         .write = mapping.writable,
                         .mapping = &mapping};
  Record(access);
  if (!mapping.memory->Root().unwritten.empty()) TrackContents({&access, 1});
}

void Tracker::SetMapped(Mapping& mapping, const Region& host, uint64_t pointer) {
  mapping.host = host;
  mapping.pointer = pointer;
  mapped_.Overlapping(host.hull(), [&](const Mapping* other) {
    if (!other->host.Overlaps(host) || AgreeOnStorage(*other, mapping)) return Visit::kKeep;
    observer_.OnSharedAddress(*other, mapping);
    return Visit::kStop;
  });
  List(mapping);
}

Mapping* Tracker::FindMapping(const Description& unmap, Memory& memory, uint64_t pointer) {
  // Which of several mappings at one pointer is meant cannot be told. The one from the same thread
  // and queue is the likeliest; closing one for writing first leaves the least to accuse.
  const auto likelihood = [&](const Mapping& mapping) {
    return 4 * (mapping.map->thread == unmap.by.thread) +
           2 * (mapping.map->queue.get() == unmap.queue) + mapping.writable;
  };
  Mapping* best = nullptr;
  const auto [first, last] = memory.open_mappings.equal_range(pointer);
  for (auto entry = first; entry != last; ++entry) {
    if (best == nullptr || likelihood(*entry->second) > likelihood(*best))
      best = entry->second.get();
  }
  if (best == nullptr) observer_.OnUnmatchedUnmap(memory, pointer, unmap.by.call);
  return best;
}

void Tracker::Close(Mapping& mapping, const Command& unmap) {
  mapping.unmap = &unmap;
  mapping.memory->last_closed = &mapping;
  const Command& map = *mapping.map;
  if (!map.IsDone() && !map.HappensBefore(unmap) && unmap.after.ClosedGate() == nullptr) {
    observer_.OnUnmapBeforeMap(mapping);
  }
  Unlist(mapping);

  // Transfers must be done with the pointer, unless something else keeps it valid.
  const Region addresses = mapping.host.Shifted(mapping.pointer - mapping.host.hull().begin);
  if (!host_->history.empty() && mapping.memory->Root().backing.empty() &&
      MappingAt(addresses.hull()) == nullptr) {
    Record(
        {.command = &unmap, .memory = host_, .region = addresses, .write = true, .unmaps = true});
  }
}

const Mapping* Tracker::MappingAt(Range addresses) {
  const Mapping* found = nullptr;
  mapped_.Overlapping(addresses, [&](const Mapping* mapping) {
    found = mapping;
    return mapping->writable ? Visit::kStop : Visit::kKeep;
  });
  return found;
}

void Tracker::List(Mapping& mapping) {
  mapping.memory->open_mappings.emplace(mapping.pointer, &mapping);
  mapped_.Insert(mapping.host.hull(), &mapping);
}

void Tracker::Unlist(Mapping& mapping) {
  mapped_.Overlapping(mapping.host.hull(), [&](const Mapping* other) {
    return other == &mapping ? Visit::kEraseAndStop : Visit::kKeep;
  });
  auto& open = mapping.memory->open_mappings;
  auto entry = open.lower_bound(mapping.pointer);
  while (entry->second.get() != &mapping) ++entry;
  open.erase(entry);
}

}  // namespace clsan
