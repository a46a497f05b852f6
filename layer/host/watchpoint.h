// The processor's data breakpoints, through perf_event_open. A hit raises SIGTRAP in its thread.
#ifndef CLSAN_LAYER_HOST_WATCHPOINT_H_
#define CLSAN_LAYER_HOST_WATCHPOINT_H_

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "tracker/region.h"

namespace clsan::host {

inline constexpr int kWatchpoints = 4;

// The largest aligned word of `run` that holds `byte`.
Range WatchableWord(Range run, uint64_t byte);

// Why watchpoints cannot be used now, or null.
const char* WhyNoWatchpoints();

// Opening a process's first watchpoint takes the kernel many milliseconds. This gets that done,
// for good. Call it on a thread of clsan's own: it makes that thread's context switches slower.
void PrepareWatchpoints();

class Watchpoint {
 public:
  Watchpoint() = default;
  Watchpoint(const Watchpoint&) = delete;
  ~Watchpoint() { Close(); }

  // With `inherit`, it also covers the threads that these start. Returns whether any took it.
  bool Open(Range word, bool reads_too, absl::Span<const pid_t> threads, bool inherit,
            uint32_t tag);
  void Close();

  // The tag of the watchpoint that raised this SIGTRAP, if one of these did.
  static std::optional<uint32_t> TagOf(const siginfo_t& signal);

 private:
  std::vector<int> files_;
  pid_t opener_ = 0;
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_WATCHPOINT_H_
