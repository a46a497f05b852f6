// Decides which uses of a call site are worth the cost of watching.
#ifndef CLSAN_LAYER_HOST_SAMPLER_H_
#define CLSAN_LAYER_HOST_SAMPLER_H_

#include <chrono>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "report/reporter.h"
#include "support/stack.h"

namespace clsan::host {

// A site's first uses are always watched, and its next few while the cost is small. After that
// watching thins out to about a hundredth of the run's time.
class Sampler {
 public:
  // One call can start several kinds of watch, which are counted apart.
  enum Purpose : uint8_t { kTransfer, kMap, kInUse, kIdle, kBounds };

  explicit Sampler(Reporter& reporter) : reporter_(reporter) {}

  // The number of this use of the site, from 1, if it is to be watched; else 0.
  uint32_t Watch(Purpose purpose, StackId site, uint64_t bytes);

  // For a check that costs a system call: the first uses, ever fewer later, and any larger one.
  bool Check(StackId site, uint64_t bytes);

 private:
  using Clock = std::chrono::steady_clock;

  struct Site {
    uint64_t uses = 0;
    uint64_t largest = 0;
    Clock::time_point last_watched;
    bool thinned = false;
  };

  Reporter& reporter_;
  absl::flat_hash_map<std::pair<Purpose, StackId>, Site> sites_;
  Clock::time_point start_ = Clock::now();
  std::chrono::nanoseconds spent_{0};
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_SAMPLER_H_
