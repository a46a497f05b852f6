#include "tracker/clock.h"

#include <functional>

namespace clsan {

void Clock::Normalize() {
  std::sort(ticks_.begin(), ticks_.end(), [](const Tick& a, const Tick& b) {
    return a.chain == b.chain ? a.tick > b.tick : std::less()(a.chain.get(), b.chain.get());
  });
  const Chain* previous = nullptr;
  for (Tick& tick : ticks_) {
    const Chain* chain = tick.chain.get();
    const bool implied = std::exchange(previous, chain) == chain ||
                         (chain->trunk && At(chain->trunk.get()) >= tick.tick);
    if (implied || tick.IsDone()) tick.tick = 0;
  }
  ticks_.erase(
      std::remove_if(ticks_.begin(), ticks_.end(), [](const Tick& tick) { return tick.tick == 0; }),
      ticks_.end());
}

void Clock::Merge(const Tick& tick) {
  if (tick.IsDone() || Includes(tick)) return;
  const size_t index = Find(tick.chain.get()) - begin();
  if (index == ticks_.size()) {
    ticks_.push_back(tick);
  } else if (ticks_[index].chain == tick.chain) {
    ticks_[index].tick = tick.tick;
  } else {
    ticks_.insert(ticks_.begin() + index, tick);
  }
}

void Clock::Merge(const Clock& other, const Chain* trunk) {
  constexpr size_t kFew = 8;
  const bool few = other.ticks_.size() <= kFew;
  for (const Tick& tick : other) {
    if (&tick.chain->Trunk() == trunk) continue;
    few ? Merge(tick) : Add(tick);
  }
  if (!few) Normalize();
}

const Chain* Clock::ClosedGate() const {
  for (const Tick& tick : ticks_) {
    if (tick.chain->IsClosedGate()) return tick.chain.get();
  }
  return nullptr;
}

}  // namespace clsan
