// What each rule is called and what it means: the source of `clsan explain` and docs/rules.md.
#ifndef CLSAN_REPORT_CATALOGUE_H_
#define CLSAN_REPORT_CATALOGUE_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "report/finding.h"

namespace clsan {

struct RuleInfo {
  Rule rule;
  absl::string_view name;  // Stored in journals and suppression files, so it never changes.
  absl::string_view group;
  absl::string_view summary;
  absl::string_view meaning;
  absl::string_view example;  // Lines of faulty code.
  absl::string_view fix;
};

// In the order of `Rule`.
absl::Span<const RuleInfo> AllRules();
const RuleInfo& Describe(Rule rule);

// Fails with the nearest name. Letter case does not matter.
absl::StatusOr<Rule> FindRule(absl::string_view name);

absl::string_view SeverityName(Severity severity);

}  // namespace clsan

#endif  // CLSAN_REPORT_CATALOGUE_H_
