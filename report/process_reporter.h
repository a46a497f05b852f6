// The reporter inside a checked process: it writes the journal, and prints unless told to be quiet.
#ifndef CLSAN_REPORT_PROCESS_REPORTER_H_
#define CLSAN_REPORT_PROCESS_REPORTER_H_

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <mutex>
#include <vector>

#include "report/journal_format.h"
#include "report/options.h"
#include "report/reporter.h"
#include "report/suppressions.h"

namespace clsan {

class Session;

class ProcessReporter final : public Reporter {
 public:
  // Reads CLSAN_OPTIONS on the first call; a bad option is named on stderr and ignored. The
  // reporter is never destroyed. A forked child starts its own journal when it first reports.
  static ProcessReporter& Start();

  const Options& options() const { return options_; }

  void Report(Finding finding) override;
  uint64_t ReportIfKilled(Finding finding) override;
  void Withdraw(uint64_t ticket) override;
  void Unchecked(absl::string_view what, absl::string_view why) override;

  void Count(Counter counter) override {
    if (thread_ == nullptr) [[unlikely]] {
      CountWithoutSlot(counter);
    } else {
      ++thread_->counters[static_cast<size_t>(counter)];
    }
  }

  // How the journal names a call. `function` must be a string that never changes.
  static journal::CallSite SiteOf(const char* function, StackId stack) {
    return {static_cast<uint32_t>(reinterpret_cast<uintptr_t>(function)), stack};
  }

  // The same, and sees to it that a reader can look the name and the stack up.
  journal::CallSite Record(const char* function, StackId stack) {
    const journal::CallSite site = SiteOf(function, stack);
    const auto key = std::bit_cast<uint64_t>(site);
    std::atomic<uint64_t>& recorded = recorded_sites_[key * 0x9e3779b97f4a7c15 >> 52];
    if (recorded.load(std::memory_order_relaxed) != key) [[unlikely]] {
      RecordNewSite(function, site);
      recorded.store(key, std::memory_order_relaxed);
    }
    return site;
  }

  // This thread's part of the journal, once it has called Count(). Null if there was no room.
  static journal::Thread* thread() { return thread_; }

  // Another one in a forked child.
  journal::FixedPart& fixed_part();

  // Call once, at the very end of a normal exit. Prints the summary, and removes the journal of a
  // clean run unless a log directory was asked for.
  void Finish();

 private:
  ProcessReporter();

  // Needs `mutex_`.
  Session& session();

  void CountWithoutSlot(Counter counter);
  void RecordNewSite(const char* function, journal::CallSite site);

  static inline constinit thread_local journal::Thread* thread_ = nullptr;

  Options options_;
  std::vector<Suppression> suppressions_;
  std::array<std::atomic<uint64_t>, 1 << 12> recorded_sites_{};  // A cache.
  std::mutex mutex_;
  Session* session_ = nullptr;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_PROCESS_REPORTER_H_
