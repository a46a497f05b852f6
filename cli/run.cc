#include "cli/run.h"

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "cli/attach.h"
#include "cli/child.h"
#include "cli/outputs.h"
#include "report/log_directory.h"
#include "report/places.h"
#include "report/text_format.h"

namespace clsan {
namespace {

// Prints findings as they appear in the journals. The checked processes stay quiet, because a test
// runner between them and clsan may capture their stderr.
class Follower {
 public:
  Follower(std::string directory, const Options& options, const ReviewBuilder::Settings& settings)
      : directory_(std::move(directory)),
        options_(options),
        suppressions_(settings.suppressions),
        builder_(symbolizer_, settings) {}

  void Poll() {
    for (const std::string& path : FindJournals(directory_)) {
      Progress& progress = progress_[path];
      if (progress.finished) continue;
      const journal::Header header = ReadJournalHeader(path);
      progress.finished = header.finished != 0;
      if (std::exchange(progress.alerts, header.alerts) == header.alerts) continue;
      const Journal journal = ReadJournal(path);
      for (; progress.findings < journal.findings.size(); ++progress.findings) {
        const journal::LoggedFinding& logged = journal.findings[progress.findings];
        if (logged.if_killed || !IsShown(logged.finding, options_)) continue;
        const Finding finding = builder_.Resolve(journal, logged.finding);
        if (FindMatches(suppressions_, finding).empty()) PrintOnce(finding);
      }
    }
  }

  // Prints the findings that are left.
  Review Finish() && {
    for (const std::string& path : FindJournals(directory_)) builder_.Add(ReadJournal(path));
    Review review = std::move(builder_).Build();
    for (const Finding& finding : review.findings) {
      if (IsShown(finding, options_)) PrintOnce(finding);
    }
    return review;
  }

 private:
  struct Progress {
    uint64_t alerts = 0;
    size_t findings = 0;
    bool finished = false;
  };

  void PrintOnce(const Finding& finding) {
    if (!printed_.insert(MergeKey(finding)).second) return;
    PrintToStderr(FindingText(finding, ColourFor(STDERR_FILENO)) + "\n");
  }

  std::string directory_;
  const Options& options_;
  const std::vector<Suppression>& suppressions_;
  Symbolizer symbolizer_;
  ReviewBuilder builder_;
  std::map<std::string, Progress> progress_;
  std::set<std::string> printed_;
};

int ProgramStatus(const Ending& ending) {
  if (ending.timed_out) return kExitTimeout;
  return ending.signal != 0 ? kExitSignalBase + ending.signal : ending.exit_code;
}

std::string EndingText(const Ending& ending, const Options& options) {
  if (ending.timed_out) return absl::StrCat("the program timed out after ", options.timeout, " s");
  if (ending.signal == 0) return "";
  return absl::StrCat("the program was killed by signal ", ending.signal, " (",
                      strsignal(ending.signal), ")");
}

// Many processes skip their exit handlers on purpose, so an abrupt end alone is no news.
bool HasStoryToTell(const Outcome& outcome) {
  return std::ranges::any_of(outcome.review.processes, [&](const ReviewedProcess& process) {
    if (process.state == ReviewedProcess::State::kExited) return false;
    return outcome.status != 0 || process.state == ReviewedProcess::State::kRunning ||
           std::ranges::any_of(process.story.threads,
                               [](const auto& thread) { return thread.inside.has_value(); });
  });
}

absl::StatusOr<Outcome> RunIn(const std::string& directory, const std::vector<std::string>& command,
                              const Options& options, const ReviewBuilder::Settings& settings) {
  Options layer_options = options;
  layer_options.log_dir = directory;
  layer_options.quiet = true;
  layer_options.notes = false;
  if (!options.write_baseline.empty()) layer_options.baseline.clear();
  MakePathsAbsolute(layer_options);
  const absl::StatusOr<Environment> environment = AttachingEnvironment(layer_options, directory);
  if (!environment.ok()) return environment.status();

  Follower follower(directory, options, settings);
  const absl::StatusOr<Ending> ending =
      RunChild(command, *environment, options.timeout, [&] { follower.Poll(); });
  if (!ending.ok()) {
    Say(ending.status().message());
    return Outcome{absl::IsNotFound(ending.status()) ? kExitNotFound : kExitCannotRun};
  }
  signal(SIGPIPE, SIG_IGN);  // A closed stderr must not cost the report files.
  Outcome outcome{ProgramStatus(*ending), std::move(follower).Finish()};
  outcome.review.ending = EndingText(*ending, options);
  return outcome;
}

void PrintEnd(const Outcome& outcome, const Options& options) {
  const Review& review = outcome.review;
  if (!review.ending.empty()) Say(review.ending);
  if (HasStoryToTell(outcome)) PrintToStderr(StoriesText(review));
  if (review.Total(Counter::kCalls) > 0 || !review.processes.empty()) {
    PrintToStderr(SummaryText(review, ColourFor(STDERR_FILENO)));
  } else if (outcome.status == 0 && !options.allow_no_opencl) {
    Say("no OpenCL call was seen, so nothing was checked; if there were some, try `clsan doctor`");
  }
  if (HasStoryToTell(outcome)) Say("the journals are in " + outcome.journals);
}

}  // namespace

absl::StatusOr<Outcome> RunChecked(const std::vector<std::string>& command, const Options& options,
                                   Keep keep) {
  const absl::StatusOr<ReviewBuilder::Settings> settings = PrepareReview(options);
  if (!settings.ok()) return settings.status();
  const absl::StatusOr<std::string> directory = MakeRunDirectory(options.log_dir);
  if (!directory.ok()) return directory.status();
  absl::StatusOr<Outcome> outcome = RunIn(*directory, command, options, *settings);
  if (keep == Keep::kWhatMatters && outcome.ok() && !outcome->review.processes.empty() &&
      (!options.log_dir.empty() || outcome->review.HasAtLeast(Severity::kWarning) ||
       HasStoryToTell(*outcome))) {
    outcome->journals = *directory;
  } else {
    std::error_code error;
    std::filesystem::remove_all(*directory, error);
  }
  return outcome;
}

int Run(const std::vector<std::string>& command, const Options& options) {
  const absl::StatusOr<Outcome> outcome = RunChecked(command, options, Keep::kWhatMatters);
  if (!outcome.ok()) return Fail(outcome.status());
  if (!options.quiet) PrintEnd(*outcome, options);
  const absl::Status written = WriteReportFiles(outcome->review, options);
  const int failure = written.ok() ? 0 : Fail(written);
  if (outcome->status != 0) return outcome->status;
  const int verdict = Verdict(outcome->review, options);
  return verdict != 0 ? verdict : failure;
}

}  // namespace clsan
