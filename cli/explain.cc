#include "cli/explain.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "cli/outputs.h"
#include "report/catalogue.h"

namespace clsan {
namespace {

std::string Wrapped(absl::string_view paragraph) {
  constexpr size_t kWidth = 80;
  std::string text;
  size_t line_start = 0;
  for (absl::string_view word : absl::StrSplit(paragraph, ' ')) {
    if (text.size() - line_start + word.size() >= kWidth) {
      text += '\n';
      line_start = text.size();
    } else if (!text.empty()) {
      text += ' ';
    }
    text.append(word.data(), word.size());
  }
  return text;
}

}  // namespace

int Explain(const std::string& name) {
  if (name.empty()) {
    for (const RuleInfo& info : AllRules()) absl::PrintF("%-24s %s\n", info.name, info.summary);
    return 0;
  }
  const absl::StatusOr<Rule> rule = FindRule(name);
  if (!rule.ok()) return Fail(rule.status());
  const RuleInfo& info = Describe(*rule);
  absl::PrintF("%s: %s\n\n%s\n\nExample:\n    %s\n\nFix:\n%s\n", info.name, info.summary,
               Wrapped(info.meaning), absl::StrReplaceAll(info.example, {{"\n", "\n    "}}),
               Wrapped(info.fix));
  return 0;
}

}  // namespace clsan
