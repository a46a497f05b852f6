// Suppression files: the findings that a project does not want to hear about. docs/suppressions.md
// defines the format, which every later release must go on reading.
#ifndef CLSAN_REPORT_SUPPRESSIONS_H_
#define CLSAN_REPORT_SUPPRESSIONS_H_

#include <algorithm>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "report/finding.h"

namespace clsan {

struct Suppression {
  enum class Field : uint8_t { kAny, kKernel, kFunction, kFile, kLibrary, kFingerprint };

  bool Covers(Rule rule) const { return std::ranges::find(rules, rule) != rules.end(); }

  std::vector<Rule> rules;
  Field field = Field::kAny;
  std::string pattern;
  std::string origin;  // "FILE:LINE: TEXT".
};

// The entries that match a resolved finding.
std::vector<const Suppression*> FindMatches(const std::vector<Suppression>& entries,
                                            const Finding& finding);

// Fails at the first bad line, naming it as a line of `file`.
absl::StatusOr<std::vector<Suppression>> ParseSuppressions(absl::string_view text,
                                                           absl::string_view file);

// The entries of all the files whose path is not empty.
absl::StatusOr<std::vector<Suppression>> ReadSuppressions(const std::vector<std::string>& paths);

// Names a resolved finding by its rule, severity, files, functions and source text, and so stays
// the same when lines move, or the project is built in another directory.
std::string Fingerprint(const Finding& finding);

// A suppression file that matches these findings and no others.
std::string BaselineText(const std::vector<const Finding*>& findings);

}  // namespace clsan

#endif  // CLSAN_REPORT_SUPPRESSIONS_H_
