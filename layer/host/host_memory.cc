#include "layer/host/host_memory.h"

#include <unistd.h>

#include <mutex>
#include <utility>

#include "layer/host/signals.h"
#include "layer/host/watchpoint.h"
#include "layer/layer.h"

namespace clsan::host {
namespace {

// Memory that is freed too early is kept, so that the driver corrupts nothing; but only this much.
constexpr uint64_t kMaxKeptBytes = 1 << 28;

}  // namespace

HostMemory::HostMemory(Layer& layer, ProcessReporter& reporter)
    : sampler(reporter),
      watches(layer),
      deliveries(layer, watches),
      backings(layer, watches, sampler),
      views(layer, watches, deliveries),
      layer_(layer) {
  static constexpr preload::Hooks kHooks = {OnFree, Trap::OnSystemCall, KeepIntercepting};
  sees_frees_ = heap.Attach(kHooks);
}

void HostMemory::SawComplete(StackId call) {
  std::erase_if(transfers, [&](const Ref<Watch>& watch) {
    if (watch->claim.command->IsDone()) watches.Lift(*watch, call);
    return !watch->active;
  });
  if (!deliveries.empty()) deliveries.DeliverFinished(call);
  views.Update();
  backings.WatchIdle(call);
}

void HostMemory::UserEventSet() {
  std::erase_if(gated_sources, [&](const Claim& claim) {
    if (claim.command->after.ClosedGate() != nullptr) return false;
    const auto writes = [](const Access& access) { return access.write; };
    if (layer_.tracker.host().history.FindUnfinished(claim.addresses.hull(), writes) == nullptr &&
        watches.Overlapping(claim.addresses).empty() && !claim.command->IsDone()) {
      transfers.push_back(watches.Add(claim, {.watchpoints = kWatchpoints}));
    }
    return true;
  });
}

bool HostMemory::CheckBounds(const CallSite& call, Range needed, bool until_freed) {
  const Mapping* mapping = views.ProxyAt(needed.begin);
  if (mapping == nullptr) mapping = layer_.tracker.MappingAt({needed.begin, needed.begin + 1});
  std::optional<HostOverrun> overrun;
  if (mapping == nullptr) {
    overrun = heap.Measure(needed, sampler.Check(call.stack, needed.size()), until_freed);
  } else if (const Range mapped = {mapping->pointer,
                                   mapping->pointer + mapping->host.hull().size()};
             mapped.end < needed.end && mapping->memory->Root().backing.empty() &&
             layer_.tracker.MappingAt({needed.end - 1, needed.end}) == nullptr) {
    overrun = {.needed = needed,
               .available = mapped,
               .limit = HostOverrun::Limit::kMapping,
               .allocated = mapping->map->call.stack};
  }
  if (until_freed && !std::exchange(sees_frees_, true)) {
    layer_.reporter.Unchecked("heap blocks", "their sizes and frees are seen only under clsan run");
  }
  if (!overrun) return true;
  overrun->call = call;
  layer_.rules.OnHostOverrun(*overrun);
  return false;
}

void HostMemory::Released(Memory& memory, const CallSite& call) {
  Memory& root = memory.Root();
  if (root.backing.empty() && !root.watched) return;
  views.Released(root, call.stack);
  backings.Released(root, call);
}

bool HostMemory::OnFree(const preload::Block& block, const char* function, const void* frame) {
  // An allocator may get here from inside clsan's own malloc, with the lock already held.
  Layer& layer = Layer::Get();
  std::unique_lock lock(layer.mutex, std::try_to_lock);
  for (int naps = 0; !lock && naps < 2000; ++naps) {
    usleep(100);
    std::ignore = lock.try_lock();
  }
  if (!lock) return false;

  bool keeps = false;
  layer.IfChecking([&] { keeps = layer.host.JudgeFree(block, function, frame); });
  return keeps;
}

bool HostMemory::JudgeFree(const preload::Block& block, const char* function, const void* frame) {
  if (absl::string_view(function) == "free" && heap.TakeHandle(block)) return true;
  const Range bytes = {block.begin, block.begin + std::max<size_t>(block.size, 1)};
  const HostFree free = {
      .function = function, .stack = CaptureStack(frame), .allocated = AllocationOf(block)};
  std::optional<Claim> claim = backings.Freeing(bytes, free);
  if (const Access* access = layer_.tracker.host().history.FindUnfinished(bytes)) {
    claim = {access->write ? Claim::Reason::kIncoming : Claim::Reason::kOutgoing, access->region,
             access->command};
  }
  if (claim) layer_.rules.OnHostFree(*claim, free);
  for (const Ref<Watch>& watch : watches.Overlapping(bytes)) {
    watches.Lift(*watch, free.stack, /*memory_is_gone=*/true);
  }
  std::erase_if(gated_sources,
                [&](const Claim& source) { return source.addresses.Overlaps(bytes); });
  const bool in_use = claim && claim->command && !claim->command->IsDone();
  return in_use && (kept_bytes_ += block.size) <= kMaxKeptBytes;
}

void HostMemory::AfterForkInChild() {
  watches.AfterForkInChild();
  deliveries.Forget();
}

}  // namespace clsan::host
