#include "layer/host/views.h"

#include <algorithm>
#include <utility>

#include "layer/host/watchpoint.h"
#include "layer/layer.h"

namespace clsan::host {
namespace {

constexpr size_t kMaxOpen = 32;
constexpr size_t kMaxQuarantined = 32;
constexpr uint64_t kLargestKept = 1 << 20;  // A larger proxy loses its contents in quarantine.

}  // namespace

struct Views::View : Counted {
  Claim ClaimFor(Claim::Reason reason) const {
    const bool ended = reason == Claim::Reason::kUnmapped;
    return {reason, addresses, ended ? mapping->unmap : mapping->map, mapping->memory,
            mapping.get()};
  }
  void CopyIn() const { CopyRows(addresses, distance); }
  void CopyOut() const { CopyRows(addresses.Shifted(distance), -distance); }

  Ref<Mapping> mapping;
  Region addresses;       // The program's.
  Pages proxy;            // With a spare page on either side. Empty if there is none.
  uint64_t distance = 0;  // From the proxy to the driver's addresses.
  uint32_t rotation = 0;
  std::vector<Ref<Watch>> watches;
  Ref<const Command> refresh_after;
  Ref<Delivery> last_copy = Ref<Delivery>::Make();  // For Abandon(), which cannot allocate.
  bool abandoned = false;
  bool ready = false;  // The map has finished.
  bool closed = false;
  bool writable = false;  // By its flags, or in fact.
};

bool Views::HasRoom() const { return open_.size() + closing_.size() < kMaxOpen; }

uint64_t Views::Open(Mapping& mapping, const Region& addresses, cl_event event, uint32_t rotation) {
  const auto view = Ref<View>::Make();
  view->mapping = &mapping;
  view->addresses = addresses;
  view->rotation = rotation;
  view->writable = mapping.writable;
  Memory& root = mapping.memory->Root();
  root.watched = true;
  const Range real = addresses.hull();
  if (root.backing.empty() && (root.flags & CL_MEM_ALLOC_HOST_PTR) == 0 &&
      real.size() <= kLargestCopy && addresses.row_count() <= kMostRowsCopied) {
    view->proxy = Pages(PagesAround(real).size() + 2 * kPageSize);
  }
  const bool proxied = !view->proxy.empty();
  if (proxied) {
    view->distance = PagesAround(real).begin - (view->proxy.range().begin + kPageSize);
    view->addresses = addresses.Shifted(-view->distance);
  }
  view->last_copy->command = mapping.map;
  view->last_copy->then = [self = view.get()] {
    if (self->ready && self->writable) self->CopyOut();
  };
  open_.push_back(view);

  if (event == nullptr) {
    if (proxied) view->CopyIn();
    GuardOpen(*view);
  } else {
    const auto arrival = Ref<Delivery>::Make();
    arrival->command = mapping.map;
    arrival->to = proxied ? view->addresses : Region();
    arrival->distance = view->distance;
    arrival->then = [this, view] { GuardOpen(*view); };
    arrival->watch =
        watches_.Add(view->ClaimFor(Claim::Reason::kMapPending), {.bytes = view->proxy.range(),
                                                                  .reads_too = true,
                                                                  .own_pages = proxied,
                                                                  .watchpoints = kWatchpoints,
                                                                  .rotation = rotation,
                                                                  .shared = !proxied});
    view->watches.push_back(arrival->watch);
    deliveries_.Expect(arrival);
    deliveries_.Follow(arrival, event);
  }
  return view->addresses.hull().begin;
}

void Views::GuardOpen(View& view) {
  view.ready = true;
  if (view.closed || !layer_.checking || !watches_.Overlapping(view.addresses).empty()) return;
  const Claim claim = view.ClaimFor(Claim::Reason::kMapped);
  const Range proxy = view.proxy.range();
  const Range data = view.addresses.hull();
  if (!view.writable) {
    // Another mapping may be writing the same bytes, which is a finding of its own.
    if (proxy.empty() && layer_.tracker.MappingAt(data) != nullptr &&
        layer_.tracker.MappingAt(data)->writable)
      return;
    const Ref<Watch>& watch =
        view.watches.emplace_back(watches_.Add(claim, {.bytes = proxy,
                                                       .own_pages = !proxy.empty(),
                                                       .watchpoints = kWatchpoints,
                                                       .rotation = view.rotation}));
    watch->on_access = [&view](const HostAccess&) {
      view.writable = true;
      return false;
    };
  } else if (!proxy.empty()) {
    view.watches.push_back(watches_.Add(
        claim, {.bytes = Range{proxy.begin, data.begin}, .own_pages = true, .watchpoints = 1}));
    view.watches.push_back(watches_.Add(
        claim, {.bytes = Range{data.end, proxy.end}, .own_pages = true, .watchpoints = 1}));
  }
}

Ref<Views::View> Views::Find(const Mapping& mapping) const {
  for (const Ref<View>& view : open_) {
    if (view->mapping.get() == &mapping) return view;
  }
  return nullptr;
}

const Mapping* Views::ProxyAt(uint64_t address) const {
  for (const Ref<View>& view : open_) {
    if (view->proxy.range().Contains(address)) return view->mapping.get();
  }
  return nullptr;
}

Ref<Delivery> Views::BeginClose(const Mapping& mapping, StackId call) {
  const Ref<View> view = Find(mapping);
  if (!view) return nullptr;
  view->closed = true;
  for (const Ref<Watch>& watch : std::exchange(view->watches, {})) watches_.Lift(*watch, call);
  if (view->proxy.empty() || !view->writable) return nullptr;
  const auto writes = [](const Access& access) { return access.write; };
  if (layer_.tracker.host().history.FindUnfinished(view->addresses.hull(), writes) == nullptr) {
    if (view->ready) view->CopyOut();
    return nullptr;
  }
  const auto copy = Ref<Delivery>::Make();
  copy->command = mapping.map;
  copy->then = [view] {
    if (!view->abandoned) view->CopyOut();
  };
  return copy;
}

void Views::Close(const Mapping& mapping) {
  const Ref<View> view = Find(mapping);
  std::erase(open_, view);
  if (!view || view->proxy.empty()) return;
  const bool in_use = layer_.tracker.host().history.FindUnfinished(view->proxy.range()) != nullptr;
  in_use || !view->ready ? closing_.push_back(view) : Quarantine(view);
}

Views::Abandoned Views::Abandon(uint64_t pointer) {
  for (const Ref<View>& view : open_) {
    if (view->proxy.empty() || view->addresses.hull().begin != pointer ||
        std::exchange(view->abandoned, true)) {
      continue;
    }
    return {pointer + view->distance, view->last_copy};
  }
  return {pointer};
}

void Views::Quarantine(const Ref<View>& view) {
  for (const Ref<Watch>& watch : watches_.Overlapping(view->proxy.range())) watches_.Drop(*watch);
  if (view->proxy.range().size() > kLargestKept) view->proxy.Discard();
  view->watches = {
      watches_.Add(view->ClaimFor(Claim::Reason::kUnmapped),
                   {.bytes = view->proxy.range(), .reads_too = true, .own_pages = true})};
  quarantine_.push_back(view);
  if (quarantine_.size() <= kMaxQuarantined) return;
  watches_.Lift(*quarantine_.front()->watches[0], StackId::kNone);
  quarantine_.pop_front();
}

void Views::WriteBack(const Memory& memory) {
  for (const Ref<View>& view : open_) {
    const Memory& mapped = *view->mapping->memory;
    const bool related = &mapped.Root() == &memory.Root() && mapped.extent.Overlaps(memory.extent);
    if (related && !view->proxy.empty() && view->ready && view->writable && !view->refresh_after)
      view->CopyOut();
  }
}

void Views::RefreshAfter(const Access& write) {
  for (const Ref<View>& view : open_) {
    const Mapping& mapping = *view->mapping;
    if (&mapping.memory->Root() == &write.memory->Root() && mapping.region.Overlaps(write.region) &&
        !view->proxy.empty() && view->ready) {
      view->refresh_after = write.command;
    }
  }
}

void Views::Update() {
  for (const Ref<View>& view : open_) {
    if (!view->refresh_after || !view->refresh_after->IsDone()) continue;
    view->refresh_after = {};
    for (const Ref<Watch>& watch : watches_.Overlapping(view->proxy.range())) watches_.Drop(*watch);
    view->CopyIn();
  }
  std::erase_if(closing_, [&](const Ref<View>& view) {
    if (!view->ready || !view->mapping->unmap->IsDone() ||
        layer_.tracker.host().history.FindUnfinished(view->proxy.range()) != nullptr) {
      return false;
    }
    Quarantine(view);
    return true;
  });
}

void Views::Released(const Memory& root, StackId call) {
  for (const Ref<View>& view : std::vector(open_)) {
    const Memory& mapped = *view->mapping->memory;
    if (&mapped.Root() != &root || mapped.alive()) continue;
    BeginClose(*view->mapping, call);
    Close(*view->mapping);
  }
}

}  // namespace clsan::host
