#include "cli/outputs.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "report/json_format.h"
#include "report/log_directory.h"
#include "report/text_format.h"

namespace clsan {
namespace {

struct Format {
  std::string Options::* path;
  std::string (*render)(const Review&);
};

constexpr Format kFormats[] = {
    {&Options::json, JsonReport},
};

absl::Status Write(const std::string& path, const std::string& text, std::ios::openmode mode) {
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
  std::ofstream file(path, mode);
  if (file << text << std::flush) return absl::OkStatus();
  return FileError("write", path, errno);
}

}  // namespace

int Fail(const absl::Status& status) {
  Say(status.message());
  return kExitUsage;
}

bool WantsReportFiles(const Options& options) {
  return std::ranges::any_of(kFormats,
                             [&](auto& format) { return !(options.*format.path).empty(); });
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

absl::Status WriteReportFiles(const Review& review, const Options& options) {
  absl::Status status;
  for (const Format& format : kFormats) {
    const std::string& path = options.*format.path;
    if (!path.empty()) status.Update(Write(path, format.render(review), std::ios::trunc));
  }
  return status;
}

int Verdict(const Review& review, const Options& options) {
  const Severity least = options.fail_on == FailOn::kError ? Severity::kError : Severity::kWarning;
  if (options.fail_on != FailOn::kNever && review.HasAtLeast(least)) return kExitFindings;
  return review.Total(Counter::kCalls) == 0 ? kExitNothingChecked : 0;
}

}  // namespace clsan
