#include "report/session.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "report/log_directory.h"
#include "report/places.h"
#include "report/review.h"
#include "report/text_format.h"
#include "support/process.h"

namespace clsan {
namespace {

// Enough to see through OpenCL's C++ bindings to the places that MergeKey() compares.
constexpr size_t kAddressesCompared = 8;

}  // namespace

Session::Session(const Options& options, const std::vector<Suppression>& suppressions)
    : options_(options),
      suppressions_(suppressions),
      writer_(PrepareLogDirectory(options.log_dir)) {
  if (!writer_.status().ok()) {
    Say(absl::StrCat(writer_.status().message(), "; going on without a journal"));
  }
}

std::optional<uint32_t> Session::Report(Finding finding, bool if_killed) {
  const size_t key = absl::HashOf(RepeatKey(finding), if_killed);
  if (const std::optional<uint32_t> tally = CountRepeat(key, finding.count)) return tally;
  const bool is_note = finding.severity == Severity::kNote;
  const Priority priority = is_note ? Priority::kUseful : Priority::kVital;
  std::optional<uint32_t> tally;
  if (HasFreeTally(priority)) {
    for (StackId stack : StacksIn(finding)) writer_.AppendStack(stack, priority);
    const journal::LoggedFinding entry{next_tally(), if_killed, finding};
    tally = Log(key, finding.count, entry, priority);
  }
  if (if_killed) return tally;
  if (!tally) ++fixed().header.lost[static_cast<size_t>(finding.severity)];
  if (!is_note || (options_.notes && tally)) Announce(std::move(finding), tally.has_value());
  return tally;
}

void Session::Unchecked(absl::string_view what, absl::string_view why) {
  if (!HasFreeTally(Priority::kUseful) && !tallies_.contains(absl::HashOf(what, why))) {
    what = "more";
    why = "there are too many to list";
  }
  const size_t key = absl::HashOf(what, why);
  if (CountRepeat(key, 1) || !HasFreeTally(Priority::kVital)) return;
  Log(key, 1, journal::Gap{next_tally(), std::string(what), std::string(why)}, Priority::kVital);
}

void Session::RecordSite(const char* function, journal::CallSite site) {
  if (logged_functions_.insert(site.function).second) {
    writer_.Append(journal::Function{site.function, function}, Priority::kVital);
  }
  writer_.AppendStack(site.stack, Priority::kBackground);
}

void Session::Finish() {
  fixed().header.finished = 1;
  writer_.Trim();
  if (options_.quiet && !options_.log_dir.empty()) return;
  ReviewBuilder builder(symbolizer_,
                        {.symbolize_notes = options_.notes, .suppressions = suppressions_});
  builder.Add(ParseJournal(writer_.bytes()));
  const Review review = std::move(builder).Build();
  if (!options_.quiet) PrintToStderr(SummaryText(review, ColourFor(STDERR_FILENO)));
  if (options_.log_dir.empty() && !review.HasAtLeast(Severity::kWarning)) {
    unlink(writer_.path().c_str());
  }
}

size_t Session::RepeatKey(const Finding& finding) {
  size_t places = 0;  // A sum, so that the order of the sites does not matter.
  for (const Site& site : finding.sites) {
    size_t place = site.stack == StackId::kNone ? 0 : InnermostHash(site.stack);
    for (const Frame& frame : site.frames) {
      place = absl::HashOf(place, frame.file, frame.line, frame.function, frame.offset);
    }
    places += place;
  }
  if (places == 0) places = absl::HashOf(finding.message);
  return absl::HashOf(finding.rule, finding.severity, finding.kernel, places);
}

size_t Session::InnermostHash(StackId stack) {
  auto [hash, is_new] = stack_hashes_.try_emplace(stack);
  if (is_new) {
    std::vector<uintptr_t> addresses = ReturnAddresses(stack);
    // A suppression may tell stacks apart by any of their frames.
    if (suppressions_.empty()) addresses.resize(kAddressesCompared);
    hash->second = absl::HashOf(addresses);
  }
  return hash->second;
}

bool Session::HasFreeTally(Priority priority) const {
  return next_tally() < journal::kTallies / (priority == Priority::kVital ? 1 : 2);
}

std::optional<uint32_t> Session::CountRepeat(size_t key, uint64_t count) {
  const auto known = tallies_.find(key);
  if (known == tallies_.end()) return std::nullopt;
  fixed().tallies[known->second] += count;
  return known->second;
}

std::optional<uint32_t> Session::Log(size_t key, uint64_t count, const journal::Entry& entry,
                                     Priority priority) {
  const uint32_t tally = next_tally();
  fixed().tallies[tally] = count;
  if (!writer_.Append(entry, priority)) return std::nullopt;
  return tallies_[key] = tally;
}

const std::vector<Frame>& Session::FramesOf(StackId stack) {
  auto [frames, is_new] = frames_.try_emplace(stack);
  if (is_new) {
    frames->second = symbolizer_.Symbolize(writer_.Locate(stack),
                                           [this](uint32_t id) { return &writer_.modules()[id]; });
    writer_.Append(journal::Frames{stack, frames->second}, Priority::kUseful);
  }
  return frames->second;
}

void Session::Announce(Finding finding, bool logged) {
  if (!logged && announced_.size() >= journal::kTallies) return;
  ResolvePlaces(finding, [this](StackId stack) { return FramesOf(stack); });
  if (!FindMatches(suppressions_, finding).empty()) {
    if (!logged) --fixed().header.lost[static_cast<size_t>(finding.severity)];
    return;
  }
  ++fixed().header.alerts;
  if (!announced_.insert(absl::HashOf(MergeKey(finding))).second) return;
  // Nobody else can print what the journal could not take.
  if (!options_.quiet || !logged || !writer_.status().ok()) {
    PrintToStderr(FindingText(finding, ColourFor(STDERR_FILENO)) + "\n");
  }
  if (finding.severity != Severity::kError) return;
  if (options_.break_on_error && HasDebugger()) raise(SIGTRAP);
  if (options_.halt_on_error) {
    Finish();
    // The program's exit handlers would call OpenCL, whose lock this thread holds.
    if (ftrylockfile(stdout) == 0) fflush(stdout);
    _exit(kExitFindings);
  }
}

}  // namespace clsan
