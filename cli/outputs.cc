#include "cli/outputs.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "report/html_format.h"
#include "report/json_format.h"
#include "report/junit_format.h"
#include "report/log_directory.h"
#include "report/text_format.h"

namespace clsan {
namespace {

std::string Baseline(const Review& review, const Options&) {
  std::vector<const Finding*> findings;
  for (const Finding& finding : review.findings) {
    if (finding.severity != Severity::kNote) findings.push_back(&finding);
  }
  return BaselineText(findings);
}

struct Format {
  std::string Options::* path;
  std::string (*render)(const Review&, const Options&);
};

constexpr Format kFormats[] = {
    {&Options::json, JsonReport},         {&Options::sarif, SarifReport},
    {&Options::junit, JunitReport},       {&Options::html, HtmlReport},
    {&Options::write_baseline, Baseline},
};

absl::Status Write(const std::string& path, const std::string& text, std::ios::openmode mode) {
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
  std::ofstream file(path, mode);
  if (file << text << std::flush) return absl::OkStatus();
  return FileError("write", path, errno);
}

absl::Status CheckReportFiles(const Options& options) {
  absl::Status status;
  for (const Format& format : kFormats) {
    const std::string& path = options.*format.path;
    if (path.empty()) continue;
    std::error_code error;
    const auto found = std::filesystem::symlink_status(path, error);
    if (is_fifo(found)) continue;  // Opening it would give its reader an early end.
    status.Update(Write(path, "", std::ios::app));
    if (!exists(found)) std::filesystem::remove(path, error);
  }
  return status;
}

}  // namespace

int Fail(const absl::Status& status) {
  Say(status.message());
  return kExitUsage;
}

absl::StatusOr<ReviewBuilder::Settings> PrepareReview(const Options& options) {
  absl::StatusOr<std::vector<Suppression>> suppressions = ReadSuppressions(
      {options.suppressions, options.write_baseline.empty() ? options.baseline : ""});
  if (!suppressions.ok()) return suppressions.status();
  if (absl::Status status = CheckReportFiles(options); !status.ok()) return status;
  return ReviewBuilder::Settings{
      .symbolize_notes = options.notes || !options.json.empty() || !options.html.empty(),
      .suppressions = *std::move(suppressions)};
}

bool IsShown(const Finding& finding, const Options& options) {
  return !options.quiet && (options.notes || finding.severity != Severity::kNote);
}

absl::Status WriteReportFiles(const Review& review, const Options& options) {
  absl::Status status;
  for (const Format& format : kFormats) {
    const std::string& path = options.*format.path;
    if (!path.empty()) status.Update(Write(path, format.render(review, options), std::ios::trunc));
  }
  return status;
}

int Verdict(const Review& review, const Options& options) {
  for (Severity severity : {Severity::kWarning, Severity::kError}) {
    const bool fails = FailsRun(severity, options.fail_on) && options.write_baseline.empty();
    if (fails && review.HasAtLeast(severity)) return kExitFindings;
  }
  const bool has_blank = std::ranges::count(review.processes, 0, &ReviewedProcess::pid) > 0;
  const bool saw_calls = review.Total(Counter::kCalls) > 0 || options.allow_no_opencl;
  if (!saw_calls || has_blank) return kExitNothingChecked;
  const auto is_bad_option = [](const auto& gap) { return gap.first.second == kUnfollowedOption; };
  return std::ranges::any_of(review.unchecked, is_bad_option) ? kExitUsage : 0;
}

}  // namespace clsan
