// Decides which uses of a call site are worth the cost of watching.
#ifndef CLSAN_LAYER_HOST_SAMPLER_H_
#define CLSAN_LAYER_HOST_SAMPLER_H_

#include <chrono>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "report/process_reporter.h"
#include "support/stack.h"

namespace clsan::host {

// A site's first uses are always watched, and its next few while the cost is small. After that
// watching thins out to about a hundredth of the run's time.
class Sampler {
 public:
  // One call can start several kinds of watch, which are counted apart.
  enum Purpose : uint8_t { kTransfer, kMap, kInUse, kIdle, kBounds };

  explicit Sampler(ProcessReporter& reporter);

  // The number of this use of the site, from 1, if it is to be watched; else 0.
  uint32_t Watch(Purpose purpose, StackId site, uint64_t bytes);

  // For a check that costs a system call: the first uses, ever fewer later, and any larger one.
  bool Check(StackId site, uint64_t bytes);

 private:
  struct Site {
    uint64_t uses = 0;
    uint64_t largest = 0;
    std::chrono::nanoseconds last_watched{0};
    bool thinned = false;
  };

  struct Hash {
    size_t operator()(uint64_t key) const { return key * 0x9e3779b97f4a7c15 >> 16; }
  };

  Site& SiteOf(Purpose purpose, StackId stack) {
    return sites_[static_cast<uint64_t>(stack) << 8 | purpose];
  }

  ProcessReporter& reporter_;
  absl::flat_hash_map<uint64_t, Site, Hash> sites_;
  std::chrono::nanoseconds start_;
  std::chrono::nanoseconds spent_{0};
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_SAMPLER_H_
