#include "layer/host/sampler.h"

#include <algorithm>
#include <ctime>
#include <utility>

namespace clsan::host {
namespace {

using std::chrono::nanoseconds;

constexpr uint64_t kEarlyUses = 16;
constexpr uint64_t kLargeBytes = 16 << 20;
constexpr int kTimeShare = 100;
constexpr std::chrono::milliseconds kHeadStart(12);

bool IsPowerOfTwo(uint64_t count) { return (count & (count - 1)) == 0; }

// Watchpoints and page tables, then copies and checksums.
nanoseconds Cost(uint64_t bytes) { return nanoseconds(400'000 + bytes); }

// To a few milliseconds, which is the cheapest to ask.
nanoseconds Now() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + nanoseconds(now.tv_nsec);
}

}  // namespace

Sampler::Sampler(ProcessReporter& reporter) : reporter_(reporter), start_(Now()) {}

uint32_t Sampler::Watch(Purpose purpose, StackId stack, uint64_t bytes) {
  reporter_.Count(Counter::kHostRegions);
  Site& site = SiteOf(purpose, stack);
  const uint64_t use = ++site.uses;
  const nanoseconds now = Now();
  const bool always = use <= (bytes < kLargeBytes ? 2 : 1);
  const bool due =
      use <= kEarlyUses || IsPowerOfTwo(use) || now - site.last_watched >= kTimeShare * Cost(bytes);
  if (!always && !(due && spent_ + Cost(bytes) <= kHeadStart + (now - start_) / kTimeShare)) {
    if (!std::exchange(site.thinned, true)) {
      reporter_.Unchecked("host memory", "after a call site's first uses, only some are watched");
    }
    return 0;
  }
  reporter_.Count(Counter::kHostRegionsWatched);
  if (!always) spent_ += Cost(bytes);
  site.last_watched = now;
  return static_cast<uint32_t>(std::min<uint64_t>(use, UINT32_MAX));
}

bool Sampler::Check(StackId stack, uint64_t bytes) {
  Site& site = SiteOf(kBounds, stack);
  const bool larger = bytes > site.largest;
  site.largest = std::max(site.largest, bytes);
  ++site.uses;
  return site.uses <= kEarlyUses || IsPowerOfTwo(site.uses) || larger;
}

}  // namespace clsan::host
