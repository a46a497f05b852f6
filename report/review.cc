#include "report/review.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "report/log_directory.h"
#include "report/places.h"

namespace clsan {
namespace {

ReviewedProcess::State StateOf(const Journal& journal) {
  if (journal.fixed->header.finished != 0) return ReviewedProcess::State::kExited;
  const bool running = IsWriting(journal.process.pid, journal.path);
  return running ? ReviewedProcess::State::kRunning : ReviewedProcess::State::kDied;
}

template <size_t kSize>
void AddEach(const std::array<uint64_t, kSize>& from, std::array<uint64_t, kSize>& to) {
  for (size_t i = 0; i < kSize; ++i) to[i] += from[i];
}

}  // namespace

uint64_t Review::Total(Severity severity) const {
  return std::ranges::count(findings, severity, &Finding::severity);
}

std::string Review::Trouble(const Options& options) const {
  if (!ending.empty() || Total(Counter::kCalls) > 0 || options.allow_no_opencl) return ending;
  return "no OpenCL call was seen";
}

bool Review::HasAtLeast(Severity severity) const {
  for (size_t level = static_cast<size_t>(severity); level < lost.size(); ++level) {
    if (lost[level] > 0 || Total(static_cast<Severity>(level)) > 0) return true;
  }
  return false;
}

void ReviewBuilder::Add(const Journal& journal) {
  for (const std::string& problem : journal.problems) {
    review_.problems.push_back(absl::StrCat(journal.path, ": ", problem));
  }
  review_.processes.push_back({journal.process, StateOf(journal)});
  if (review_.processes.back().state != ReviewedProcess::State::kExited) {
    review_.processes.back().story =
        TellStory(journal, [&](StackId stack) { return FramesOf(journal, stack, true); });
  }
  AddEach(journal.fixed->header.lost, review_.lost);
  AddEach(journal.fixed->shared_counters, review_.counters);
  for (const auto& thread : journal.fixed->threads) AddEach(thread.counters, review_.counters);
  for (const journal::Gap& gap : journal.gaps) {
    review_.unchecked[{gap.why, gap.what}] += std::max<uint64_t>(1, journal.Tally(gap.tally));
  }
  for (const journal::LoggedFinding& logged : journal.findings) AddFinding(journal, logged);
}

void ReviewBuilder::AddFinding(const Journal& journal, const journal::LoggedFinding& logged) {
  const uint64_t count = journal.Tally(logged.tally);
  if (logged.if_killed && (count == 0 || journal.fixed->header.finished != 0)) return;
  Finding finding = Resolve(journal, logged.finding);
  std::string key = MergeKey(finding);
  if (const auto matches = FindMatches(settings_.suppressions, finding); !matches.empty()) {
    used_.insert(matches.begin(), matches.end());
    suppressed_keys_.insert(std::move(key));
    return;
  }
  const auto [known, is_new] = finding_by_key_.try_emplace(std::move(key), review_.findings.size());
  if (is_new) review_.findings.push_back({std::move(finding)});
  MergedFinding& merged = review_.findings[known->second];
  merged.count = (is_new ? 0 : merged.count) + std::max<uint64_t>(1, count);
  merged.processes.insert(review_.processes.size() - 1);
  if (journal.process.rank >= 0) merged.ranks.insert(journal.process.rank);
}

Review ReviewBuilder::Build() && {
  review_.suppressed = suppressed_keys_.size();
  for (const Suppression& entry : settings_.suppressions) {
    if (!used_.contains(&entry)) review_.unused_suppressions.push_back(entry.origin);
  }
  return std::move(review_);
}

Finding ReviewBuilder::Resolve(const Journal& journal, Finding finding) {
  const bool symbolize =
      settings_.symbolize_notes || finding.severity != Severity::kNote ||
      std::ranges::any_of(settings_.suppressions, [&](const Suppression& entry) {
        return entry.Covers(finding.rule) && entry.field != Suppression::Field::kFingerprint;
      });
  ResolvePlaces(finding, [&](StackId stack) { return FramesOf(journal, stack, symbolize); });
  return finding;
}

std::vector<Frame> ReviewBuilder::FramesOf(const Journal& journal, StackId stack, bool symbolize) {
  if (auto known = journal.frames.find(stack); known != journal.frames.end()) return known->second;
  const auto calls = journal.stacks.find(stack);
  if (calls == journal.stacks.end()) return {};
  const auto find_module = [&](uint32_t id) {
    const auto module = journal.modules.find(id);
    return module == journal.modules.end() ? nullptr : &module->second;
  };
  return symbolize ? symbolizer_.Symbolize(calls->second, find_module)
                   : AddressFrames(calls->second, find_module);
}

}  // namespace clsan
