#include "layer/host/backings.h"

#include <algorithm>
#include <utility>

#include "layer/host/watchpoint.h"
#include "layer/layer.h"

namespace clsan::host {
namespace {

constexpr size_t kMaxBusy = 32;

// A destructor callback clears the last use: it proves that the commands are over.
bool IsFinished(const Claim& claim) { return claim.command->IsDone() || !claim.memory->last_use; }

}  // namespace

void Backings::Add(Memory& root) {
  states_[&root] = {
      .claim = {.reason = Claim::Reason::kBehindObject, .addresses = root.backing, .memory = &root},
      .frame = root.IsSvm() ? StackFrame() : StackFrame(root.backing.begin)};
}

void Backings::Yield(const Memory& root, StackId call) {
  const auto entry = states_.find(&root);
  if (entry == states_.end()) return;
  std::erase(busy_, &entry->second);
  if (entry->second.watch) watches_.Lift(*std::exchange(entry->second.watch, {}), call);
}

void Backings::Used(const Access& access, bool own_transfer) {
  Memory& root = access.memory->Root();
  const auto entry = states_.find(&root);
  Yield(root, access.command->call.stack);
  if (entry == states_.end() || root.backing.empty()) return;
  State& state = entry->second;

  const bool overwrites = access.write && access.basis == Basis::kExact && !access.mapping &&
                          access.region.Covers(root.extent);
  if (const auto written = std::exchange(state.written, {});
      written && !own_transfer && !overwrites) {
    layer_.rules.OnHostAccess(state.claim, *written);
  }
  state.claim.reason = Claim::Reason::kBehindObject;
  state.claim.command = access.command;
  state.claim.mapping = {};
  if (state.freed) layer_.rules.OnHostFree(state.claim, *std::exchange(state.freed, {}));
  if (state.frame.HasReturned(0)) {
    layer_.rules.OnHostFree(state.claim,
                            {.stack = access.command->call.stack, .noticed_later = true});
    state.frame = {};
    state.claim.addresses = {};
  }

  if (access.mapping || own_transfer) {
    state.device_wrote = false;
  } else if (access.write) {
    state.claim.certain =
        access.basis >= Basis::kSource || (state.device_wrote && state.claim.certain);
    state.device_wrote = true;
  }
  if (!access.mapping) AwaitIdle(state);
}

void Backings::Unmapped(const Mapping& mapping) {
  Memory& root = mapping.memory->Root();
  Yield(root, mapping.unmap->call.stack);
  State& state = states_[&root];
  if (root.backing.empty()) {
    root.watched = true;
    state.claim.addresses = mapping.host;
  }
  state.claim.reason = Claim::Reason::kUnmapped;
  state.claim.memory = &root;
  state.claim.command = mapping.unmap;
  state.claim.mapping = &mapping;
  AwaitIdle(state);
}

void Backings::AwaitIdle(State& state) {
  if (state.claim.memory->type == MemoryType::kFineSvm) return;
  if (busy_.size() == kMaxBusy) Yield(*busy_.front()->claim.memory, StackId::kNone);
  busy_.push_back(&state);
  const Command& command = *state.claim.command;
  if (!command.blocking) Guard(state, /*idle=*/false, command.call.stack);
}

void Backings::WatchIdle(StackId call) {
  for (size_t index = busy_.size(); index-- > 0;) {
    State& state = *busy_[index];
    if (!state.claim.command->IsDone() || state.claim.memory->history.FindUnfinished(kEverywhere))
      continue;
    Yield(*state.claim.memory, call);
    Guard(state, /*idle=*/true, call);
  }
}

void Backings::Guard(State& state, bool idle, StackId site) {
  const Memory& root = *state.claim.memory;
  const Range addresses = state.claim.addresses.hull();
  if (addresses.empty() || state.freed || !root.aliases.empty() ||
      layer_.tracker.MappingAt(addresses) || state.claim.command->after.ClosedGate() != nullptr ||
      !layer_.rules.TrustsOrdering()) {
    return;
  }
  const uint32_t use =
      sampler_.Watch(idle ? Sampler::kIdle : Sampler::kInUse, site, idle ? addresses.size() : 0);
  if (use == 0 || !watches_.Overlapping(state.claim.addresses).empty()) return;

  // The program's own array is stale only if the device has written. It may change the array and
  // then write it to the object, so where only writes matter, no system call must fail on it.
  const bool is_own_array = !root.IsSvm() && !root.backing.empty();
  const bool reads_too = !is_own_array || state.device_wrote;
  state.watch = watches_.Add(state.claim, {.reads_too = reads_too,
                                           .use_pages = reads_too,
                                           .watchpoints = kWatchpoints,
                                           .rotation = use - 1,
                                           .shared = !idle,
                                           .frame = state.frame});
  if (!idle || !is_own_array) return;
  state.watch->on_access = [&state](const HostAccess& access) {
    if (access.write) state.written = access;
    return access.write;
  };
}

void Backings::Released(Memory& root, const CallSite& call) {
  const auto entry = states_.find(&root);
  if (entry == states_.end()) return;
  Yield(root, call.stack);
  State& state = entry->second;
  if (root.references > 0 || (root.alive() && !root.IsSvm())) return;
  if (!root.backing.empty() && state.claim.command && !root.IsSvm() && !IsFinished(state.claim)) {
    released_.Sweep(IsFinished);
    released_.Insert(root.backing, state.claim);
  }
  states_.erase(entry);
}

std::optional<Claim> Backings::Freeing(Range addresses, const HostFree& free) {
  std::optional<Claim> found;
  released_.Overlapping(addresses, [&](const Claim& claim) {
    if (!IsFinished(claim)) found = claim;
    return Visit::kErase;
  });
  const Memory* root = found ? nullptr : layer_.tracker.AnyBacked(addresses);
  const auto entry = states_.find(root);
  if (entry == states_.end() || root->IsSvm()) return found;
  entry->second.freed = free;
  entry->second.written.reset();
  return entry->second.claim;
}

}  // namespace clsan::host
