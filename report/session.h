// The part of a ProcessReporter that belongs to one process, and so starts afresh after a fork:
// its journal, and what it has reported so far.
#ifndef CLSAN_REPORT_SESSION_H_
#define CLSAN_REPORT_SESSION_H_

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "report/journal_writer.h"
#include "report/options.h"
#include "report/suppressions.h"
#include "report/symbolizer.h"

namespace clsan {

// Not thread-safe.
class Session {
 public:
  Session(const Options& options, const std::vector<Suppression>& suppressions);

  journal::FixedPart& fixed() { return writer_.fixed(); }

  // Returns the finding's tally, if there was room for it.
  std::optional<uint32_t> Report(Finding finding, bool if_killed);

  void Unchecked(absl::string_view what, absl::string_view why);
  void RecordSite(const char* function, journal::CallSite site);
  void Finish();

 private:
  using Priority = JournalWriter::Priority;

  // Recognises most repeats without symbolising. MergeKey() catches the rest.
  size_t RepeatKey(const Finding& finding);
  size_t InnermostHash(StackId stack);

  uint32_t next_tally() const { return tallies_.size(); }
  bool HasFreeTally(Priority priority) const;
  std::optional<uint32_t> CountRepeat(size_t key, uint64_t count);
  std::optional<uint32_t> Log(size_t key, uint64_t count, const journal::Entry& entry,
                              Priority priority);

  const std::vector<Frame>& FramesOf(StackId stack);

  // Prints a new finding, or wakes whoever follows the journal; then halts or breaks if asked to.
  void Announce(Finding finding, bool logged);

  const Options& options_;
  const std::vector<Suppression>& suppressions_;
  JournalWriter writer_;
  Symbolizer symbolizer_;
  absl::flat_hash_map<size_t, uint32_t> tallies_;  // By the key of a finding or a gap.
  absl::flat_hash_map<StackId, size_t> stack_hashes_;
  std::map<StackId, std::vector<Frame>> frames_;
  std::set<size_t> announced_;
  std::set<uint32_t> logged_functions_;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_SESSION_H_
