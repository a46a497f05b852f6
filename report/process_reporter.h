// The reporter inside a checked process: it writes the journal, and prints unless told to be quiet.
#ifndef CLSAN_REPORT_PROCESS_REPORTER_H_
#define CLSAN_REPORT_PROCESS_REPORTER_H_

#include <cstdint>
#include <memory>
#include <mutex>

#include "report/journal_format.h"
#include "report/options.h"
#include "report/reporter.h"

namespace clsan {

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

  // Call once, at the very end of a normal exit. Prints the summary, and removes the journal of a
  // clean run unless a log directory was asked for.
  void Finish();

 private:
  class Session;

  ProcessReporter();

  // Needs `mutex_`.
  Session& session();

  void CountWithoutSlot(Counter counter);

  static inline constinit thread_local journal::Thread* thread_ = nullptr;

  Options options_;
  std::mutex mutex_;
  Session* session_ = nullptr;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_PROCESS_REPORTER_H_
