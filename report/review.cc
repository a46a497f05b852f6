#include "report/review.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "report/log_directory.h"
#include "report/places.h"

namespace clsan {
namespace {

ReviewedProcess::State StateOf(const Journal& journal) {
  if (journal.fixed->header.finished != 0) return ReviewedProcess::State::kExited;
  const bool running = journal.process.host == HostName() && IsRunning(journal.process.pid);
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
  const bool resolve = settings_.resolve_notes || logged.finding.severity != Severity::kNote;
  Finding finding = resolve ? Resolve(journal, logged.finding) : logged.finding;
  const auto [known, is_new] = finding_by_key_.try_emplace(
      resolve ? MergeKey(finding) : finding.message, review_.findings.size());
  if (is_new) review_.findings.push_back({std::move(finding)});
  MergedFinding& merged = review_.findings[known->second];
  merged.count = (is_new ? 0 : merged.count) + std::max<uint64_t>(1, count);
  merged.processes.insert(review_.processes.size() - 1);
  if (journal.process.rank >= 0) merged.ranks.insert(journal.process.rank);
}

Finding ReviewBuilder::Resolve(const Journal& journal, Finding finding) {
  ResolvePlaces(finding, [&](StackId stack) { return FramesOf(journal, stack); });
  return finding;
}

std::vector<Frame> ReviewBuilder::FramesOf(const Journal& journal, StackId stack) {
  if (auto known = journal.frames.find(stack); known != journal.frames.end()) return known->second;
  const auto calls = journal.stacks.find(stack);
  if (calls == journal.stacks.end()) return {};
  return symbolizer_.Symbolize(calls->second, [&](uint32_t id) {
    const auto module = journal.modules.find(id);
    return module == journal.modules.end() ? nullptr : &module->second;
  });
}

}  // namespace clsan
