#include "tracker/clock.h"

#include <functional>

namespace clsan {

void Clock::Normalize(const Chain* trunk) {
  std::sort(ticks_.begin(), ticks_.end(), [](const Tick& a, const Tick& b) {
    return a.chain == b.chain ? a.tick > b.tick : std::less()(a.chain.get(), b.chain.get());
  });
  decltype(ticks_) kept;
  const Chain* previous = nullptr;
  for (const Tick& tick : ticks_) {
    const Chain* chain = tick.chain.get();
    if (std::exchange(previous, chain) == chain || tick.IsDone()) continue;
    if (&chain->Trunk() == trunk) continue;
    if (chain->trunk && At(chain->trunk.get()) >= tick.tick) continue;
    kept.push_back(tick);
  }
  ticks_ = std::move(kept);
}

const Chain* Clock::ClosedGate() const {
  for (const Tick& tick : ticks_) {
    if (tick.chain->IsClosedGate()) return tick.chain.get();
  }
  return nullptr;
}

uint64_t Clock::At(const Chain* chain) const {
  const Tick* found = std::partition_point(
      begin(), end(), [chain](const Tick& tick) { return std::less<const Chain*>()(tick.chain.get(), chain); });
  return found != end() && found->chain.get() == chain ? found->tick : 0;
}

}  // namespace clsan
