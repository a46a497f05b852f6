// Everything that the journals of a run say, merged across processes. Each output format is a
// function of a Review.
#ifndef CLSAN_REPORT_REVIEW_H_
#define CLSAN_REPORT_REVIEW_H_

#include <array>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "report/finding.h"
#include "report/journal_reader.h"
#include "report/reporter.h"
#include "report/symbolizer.h"

namespace clsan {

// A finding with its places resolved and its repeats counted.
struct MergedFinding : Finding {
  std::set<size_t> processes;  // Indices into Review::processes.
  std::set<int> ranks;
};

struct ReviewedProcess : journal::Process {
  enum class State : uint8_t { kExited, kRunning, kDied };
  State state = State::kExited;
};

struct Review {
  std::vector<MergedFinding> findings;  // In the order in which they were first made.
  std::vector<ReviewedProcess> processes;
  journal::Counters counters{};
  std::map<std::pair<std::string, std::string>, uint64_t> unchecked;  // Counts by why, then what.
  std::array<uint64_t, 3> lost{};     // Findings that did not fit a journal, by severity.
  std::vector<std::string> problems;  // With the journals themselves.

  uint64_t Total(Counter counter) const { return counters[static_cast<size_t>(counter)]; }

  // Distinct findings of exactly this severity.
  uint64_t Total(Severity severity) const;

  bool HasAtLeast(Severity severity) const;
};

class ReviewBuilder {
 public:
  struct Settings {
    // Without this, notes cost no symbolising: they have no frames, and are good only for counting.
    bool resolve_notes = true;
  };

  ReviewBuilder(Symbolizer& symbolizer, Settings settings)
      : symbolizer_(symbolizer), settings_(settings) {}

  void Add(const Journal& journal);
  const Review& review() const { return review_; }

  // One of the journal's findings, with its places resolved.
  Finding Resolve(const Journal& journal, Finding finding);

 private:
  std::vector<Frame> FramesOf(const Journal& journal, StackId stack);
  void AddFinding(const Journal& journal, const journal::LoggedFinding& logged);

  Symbolizer& symbolizer_;
  Settings settings_;
  Review review_;
  std::map<std::string, size_t> finding_by_key_;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_REVIEW_H_
