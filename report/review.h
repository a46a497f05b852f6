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
#include "report/options.h"
#include "report/reporter.h"
#include "report/story.h"
#include "report/suppressions.h"
#include "report/symbolizer.h"

namespace clsan {

// Stands for what went unchecked, where the reason is an option that could not be followed.
inline constexpr char kUnfollowedOption[] = "what an option asked for";

// A finding with its places resolved and its repeats counted.
struct MergedFinding : Finding {
  std::set<size_t> processes;  // Indices into Review::processes.
  std::set<int> ranks;
};

struct ReviewedProcess : journal::Process {
  enum class State : uint8_t { kExited, kRunning, kDied };
  State state = State::kExited;
  Story story;  // Empty if it exited.
};

struct Review {
  std::vector<MergedFinding> findings;  // In the order in which they were first made.
  std::vector<ReviewedProcess> processes;
  journal::Counters counters{};
  std::map<std::pair<std::string, std::string>, uint64_t> unchecked;  // Counts by why, then what.
  std::array<uint64_t, 3> lost{};     // Findings that did not fit a journal, by severity.
  std::vector<std::string> problems;  // With the journals themselves.
  uint64_t suppressed = 0;            // Distinct findings.
  std::vector<std::string> unused_suppressions;
  std::string ending;  // How the program ended, if that is known and was not by exiting.

  // What went wrong with the run, findings apart, or nothing.
  std::string Trouble(const Options& options) const;

  uint64_t Total(Counter counter) const { return counters[static_cast<size_t>(counter)]; }

  // Distinct findings of exactly this severity.
  uint64_t Total(Severity severity) const;

  bool HasAtLeast(Severity severity) const;
};

class ReviewBuilder {
 public:
  struct Settings {
    // Without this, the frames of notes are only addresses, unless a suppression needs more.
    bool symbolize_notes = true;
    std::vector<Suppression> suppressions;
  };

  ReviewBuilder(Symbolizer& symbolizer, Settings settings)
      : symbolizer_(symbolizer), settings_(std::move(settings)) {}

  void Add(const Journal& journal);
  Review Build() &&;

  // One of the journal's findings, with its places resolved.
  Finding Resolve(const Journal& journal, Finding finding);

 private:
  std::vector<Frame> FramesOf(const Journal& journal, StackId stack, bool symbolize);
  void AddFinding(const Journal& journal, const journal::LoggedFinding& logged);

  Symbolizer& symbolizer_;
  Settings settings_;
  Review review_;
  std::map<std::string, size_t> finding_by_key_;
  std::set<std::string> suppressed_keys_;
  std::set<const Suppression*> used_;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_REVIEW_H_
