#include "report/junit_format.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "report/catalogue.h"
#include "report/markup.h"
#include "report/places.h"
#include "report/suppressions.h"

namespace clsan {
namespace {

std::string Case(absl::string_view group, absl::string_view name, absl::string_view body) {
  return absl::StrFormat("    <testcase classname=\"%s\" name=\"%s\">\n      %s\n    </testcase>\n",
                         Escaped(group), Escaped(name), body);
}

std::string Output(absl::string_view text) {
  return absl::StrCat("<system-out>", Escaped(text), "</system-out>");
}

std::string FindingCase(const MergedFinding& finding, bool fails) {
  const std::string text = FindingText(finding, Colour::kOff) + Occurrences(finding);
  const std::string place = finding.sites.empty() ? "" : ShortPlace(finding.sites[0].frames) + " ";
  return Case(absl::StrCat("clsan.", Describe(finding.rule).name),
              absl::StrCat(place, "[", Fingerprint(finding), "]"),
              fails ? absl::StrFormat(R"(<failure type="%s" message="%s">%s</failure>)",
                                      SeverityName(finding.severity), Escaped(finding.message),
                                      Escaped(text))
                    : absl::StrFormat(R"(<skipped message="%s"/>%s)", Escaped(finding.message),
                                      Output(text)));
}

}  // namespace

std::string JunitReport(const Review& review, const Options& options) {
  const std::string trouble = review.Trouble(options);
  const std::string error = absl::StrFormat(R"(<error message="%s"/>)", Escaped(trouble));
  std::string cases = Case("clsan", "run",
                           (trouble.empty() ? "" : error) +
                               Output(StoriesText(review) + SummaryText(review, Colour::kOff)));
  int failures = 0;
  int skipped = 0;
  for (const MergedFinding& finding : review.findings) {
    if (finding.severity == Severity::kNote) continue;
    const bool fails = FailsRun(finding.severity, options.fail_on);
    ++(fails ? failures : skipped);
    cases += FindingCase(finding, fails);
  }
  return absl::StrFormat(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="clsan" tests="%d" failures="%d" errors="%d" skipped="%d">
%s  </testsuite>
</testsuites>
)",
                         1 + failures + skipped, failures, !trouble.empty(), skipped, cases);
}

}  // namespace clsan
