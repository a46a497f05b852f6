#include "tracker/clock.h"

#include <functional>

namespace clsan {

Clock::Ticks& Clock::Own() {
  if (!shared_) {
    shared_ = Ref<Shared>::Make();
  } else if (!shared_.unique()) {
    const Ref<Shared> original = std::exchange(shared_, Ref<Shared>::Make());
    shared_->ticks = original->ticks;
  }
  return shared_->ticks;
}

size_t Clock::Find(const Chain* chain) const {
  const auto precedes = [chain](const Tick& tick) {
    return std::less<const Chain*>()(tick.chain.get(), chain);
  };
  const absl::Span<const Tick> all = ticks();
  return std::partition_point(all.begin(), all.end(), precedes) - all.begin();
}

uint64_t Clock::At(const Chain* chain) const {
  const absl::Span<const Tick> all = ticks();
  const size_t index = all.size() == 1 ? 0 : Find(chain);
  return index < all.size() && all[index].chain.get() == chain ? all[index].tick : 0;
}

void Clock::Add(const Clock& other) {
  if (!other.shared_) return;
  Ticks& own = Own();
  own.insert(own.end(), other.ticks().begin(), other.ticks().end());
}

void Clock::Normalize() {
  if (!shared_) return;
  Ticks& own = Own();
  std::sort(own.begin(), own.end(), [](const Tick& a, const Tick& b) {
    return a.chain == b.chain ? a.tick > b.tick : std::less()(a.chain.get(), b.chain.get());
  });
  const Chain* previous = nullptr;
  for (Tick& tick : own) {
    const Chain* chain = tick.chain.get();
    const bool implied = std::exchange(previous, chain) == chain ||
                         (chain->trunk && At(chain->trunk.get()) >= tick.tick);
    if (implied || tick.IsDone()) tick.tick = 0;
  }
  own.erase(std::remove_if(own.begin(), own.end(), [](const Tick& tick) { return tick.tick == 0; }),
            own.end());
  if (own.empty()) shared_ = {};
}

void Clock::Merge(const Tick& tick) {
  if (tick.IsDone()) return;
  if (!shared_) return Add(tick);
  if (Includes(tick)) return;
  const size_t index = Find(tick.chain.get());
  Ticks& own = Own();
  if (index < own.size() && own[index].chain == tick.chain) {
    own[index].tick = tick.tick;
  } else {
    own.insert(own.begin() + index, tick);
  }
}

void Clock::Merge(const Clock& other, const Chain* trunk) {
  if (IsCopyOf(other)) return;
  constexpr size_t kFew = 8;
  const bool few = other.ticks().size() <= kFew;
  for (const Tick& tick : other.ticks()) {
    if (&tick.chain->Trunk() == trunk) continue;
    few ? Merge(tick) : Add(tick);
  }
  if (!few) Normalize();
}

}  // namespace clsan
