#include "cli/report.h"

#include <unistd.h>

#include <cerrno>
#include <deque>
#include <future>
#include <iostream>

#include "cli/outputs.h"
#include "report/log_directory.h"
#include "report/text_format.h"

namespace clsan {
namespace {

// Parsing takes most of the time, so a few journals are read ahead on other threads.
void AddJournals(const std::vector<std::string>& paths, ReviewBuilder& builder) {
  constexpr size_t kAhead = 4;
  std::deque<std::future<Journal>> reading;
  for (size_t next = 0; next < paths.size() || !reading.empty(); reading.pop_front()) {
    for (; next < paths.size() && reading.size() < kAhead; ++next)
      reading.push_back(std::async([&path = paths[next]] { return ReadJournal(path); }));
    builder.Add(reading.front().get());
  }
}

}  // namespace

int Report(std::string path, const Options& options) {
  const absl::StatusOr<ReviewBuilder::Settings> settings = PrepareReview(options);
  if (!settings.ok()) return Fail(settings.status());
  if (path.empty()) path = options.log_dir;
  if (path.empty()) {
    const absl::StatusOr<std::string> latest = LatestRun();
    if (!latest.ok()) return Fail(latest.status());
    path = *latest;
    if (!options.quiet) Say("the latest run that left a journal is " + path);
  }
  if (access(path.c_str(), R_OK) != 0) return Fail(FileError("read", path, errno));
  const std::vector<std::string> journals = FindJournals(path);
  if (journals.empty()) return Fail(absl::NotFoundError("there is no journal in " + path));

  Symbolizer symbolizer(options.binaries);
  ReviewBuilder builder(symbolizer, *settings);
  AddJournals(journals, builder);
  const Review review = std::move(builder).Build();
  if (!options.quiet) {
    const Colour colour = ColourFor(STDOUT_FILENO);
    for (const Finding& finding : review.findings) {
      if (IsShown(finding, options)) std::cout << FindingText(finding, colour) << '\n';
    }
    std::cout << StoriesText(review) << SummaryText(review, colour) << std::flush;
  }
  if (const absl::Status status = WriteReportFiles(review, options); !status.ok()) {
    return Fail(status);
  }
  return Verdict(review, options);
}

}  // namespace clsan
