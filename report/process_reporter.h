// The reporter inside a checked process: it writes the journal, and prints unless told to be quiet.
#ifndef CLSAN_REPORT_PROCESS_REPORTER_H_
#define CLSAN_REPORT_PROCESS_REPORTER_H_

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <forward_list>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "report/journal_format.h"
#include "report/options.h"
#include "report/reporter.h"
#include "report/suppressions.h"
#include "support/thread_state.h"

namespace clsan {

class Session;

// Findings about a command that the driver may yet refuse. Until they are settled, they count only
// if the process is killed, so that a crash or a hang in the driver hides nothing.
struct ProvisionalFindings {
  std::forward_list<std::pair<Finding, uint64_t>> with_tickets;  // The latest first.
};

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

  // Reports those of the findings that `stand`, and withdraws the rest.
  void Settle(ProvisionalFindings findings, absl::FunctionRef<bool(const Finding&)> stand);

  void Count(Counter counter) override { Count(counter, ThreadState::Get()); }

  // Also gives the thread its part of the journal.
  void Count(Counter counter, const ThreadState& thread) {
    if (thread.journal == nullptr) [[unlikely]] {
      CountWithoutSlot(counter);
    } else {
      ++thread.journal->counters[static_cast<size_t>(counter)];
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

  // Another one in a forked child.
  journal::FixedPart& fixed_part();

  // Call once, at the very end of a normal exit. Prints the summary, and removes the journal of a
  // clean run unless a log directory was asked for.
  void Finish();

 private:
  ProcessReporter();

  // Needs `mutex_`.
  Session& session();

  [[gnu::cold]] void CountWithoutSlot(Counter counter);
  [[gnu::cold]] void RecordNewSite(const char* function, journal::CallSite site);

  Options options_;
  std::vector<Suppression> suppressions_;
  std::array<std::atomic<uint64_t>, 1 << 12> recorded_sites_{};  // A cache.
  std::mutex mutex_;
  Session* session_ = nullptr;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_PROCESS_REPORTER_H_
