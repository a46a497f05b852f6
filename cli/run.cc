#include "cli/run.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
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
  Follower(std::string directory, const Options& options)
      : directory_(std::move(directory)),
        options_(options),
        builder_(symbolizer_, {.resolve_notes = options.notes || WantsReportFiles(options)}) {}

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
        if (logged.if_killed || !IsShown(logged.finding)) continue;
        PrintOnce(builder_.Resolve(journal, logged.finding));
      }
    }
  }

  // Prints the findings that are left.
  const Review& Finish() {
    for (const std::string& path : FindJournals(directory_)) builder_.Add(ReadJournal(path));
    for (const Finding& finding : builder_.review().findings) {
      if (IsShown(finding)) PrintOnce(finding);
    }
    return builder_.review();
  }

 private:
  struct Progress {
    uint64_t alerts = 0;
    size_t findings = 0;
    bool finished = false;
  };

  bool IsShown(const Finding& finding) const {
    return !options_.quiet && (options_.notes || finding.severity != Severity::kNote);
  }

  void PrintOnce(const Finding& finding) {
    if (!printed_.insert(MergeKey(finding)).second) return;
    PrintToStderr(FindingText(finding, ColourFor(STDERR_FILENO)) + "\n");
  }

  std::string directory_;
  const Options& options_;
  Symbolizer symbolizer_;
  ReviewBuilder builder_;
  std::map<std::string, Progress> progress_;
  std::set<std::string> printed_;
};

// A folder of this run's own, so that runs which share a log directory judge only themselves.
absl::StatusOr<std::string> MakeRunDirectory(const Options& options) {
  const absl::StatusOr<std::string> parent = PrepareLogDirectory(options.log_dir);
  if (!parent.ok()) return parent.status();
  const std::string directory = *parent + "/" + NewLogName();
  if (mkdir(directory.c_str(), 0700) != 0) return FileError("create", directory, errno);
  return directory;
}

int ProgramStatus(const Ending& ending) {
  if (ending.timed_out) return kExitTimeout;
  return ending.signal != 0 ? kExitSignalBase + ending.signal : ending.exit_code;
}

void PrintEnd(const Ending& ending, const Review& review, const Options& options) {
  if (ending.timed_out) Say(absl::StrCat("the program timed out after ", options.timeout, " s"));
  if (ending.signal != 0) {
    Say(absl::StrCat("the program was killed by signal ", ending.signal, " (",
                     strsignal(ending.signal), ")"));
  }
  if (review.Total(Counter::kCalls) == 0 && review.findings.empty()) {
    Say("no OpenCL call was seen, so nothing was checked");
  } else {
    PrintToStderr(SummaryText(review, ColourFor(STDERR_FILENO)));
  }
}

struct Result {
  int status;
  bool worth_keeping = false;
};

Result RunIn(const std::string& directory, const std::vector<std::string>& command,
             const Options& options) {
  Options layer_options = options;
  layer_options.log_dir = directory;
  layer_options.quiet = true;
  layer_options.notes = false;
  const absl::StatusOr<Environment> environment = AttachingEnvironment(layer_options);
  if (!environment.ok()) return {Fail(environment.status())};

  Follower follower(directory, options);
  const absl::StatusOr<Ending> ending =
      RunChild(command, *environment, options.timeout, [&] { follower.Poll(); });
  if (!ending.ok()) {
    Say(ending.status().message());
    return {absl::IsNotFound(ending.status()) ? kExitNotFound : kExitCannotRun};
  }
  signal(SIGPIPE, SIG_IGN);  // A closed stderr must not cost the report files.
  const Review& review = follower.Finish();
  if (!options.quiet) PrintEnd(*ending, review, options);

  int status = ProgramStatus(*ending);
  if (status == 0) status = Verdict(review, options);
  if (const absl::Status written = WriteReportFiles(review, options); !written.ok()) {
    const int failure = Fail(written);
    if (status == 0) status = failure;
  }
  const bool all_exited = std::ranges::all_of(review.processes, [](const auto& process) {
    return process.state == ReviewedProcess::State::kExited;
  });
  const bool is_clean = all_exited && !review.HasAtLeast(Severity::kWarning);
  return {status, !review.processes.empty() && !(is_clean && options.log_dir.empty())};
}

}  // namespace

int Run(const std::vector<std::string>& command, const Options& options) {
  if (const absl::Status status = CheckReportFiles(options); !status.ok()) return Fail(status);
  const absl::StatusOr<std::string> directory = MakeRunDirectory(options);
  if (!directory.ok()) return Fail(directory.status());
  const Result result = RunIn(*directory, command, options);
  std::error_code error;
  if (!result.worth_keeping) std::filesystem::remove_all(*directory, error);
  return result.status;
}

}  // namespace clsan
