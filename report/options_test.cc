#include "report/options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "report/catalogue.h"

namespace clsan {
namespace {

using ::testing::HasSubstr;

std::string Problem(absl::string_view text) {
  return std::string(ParseOptions(text).status().message());
}

TEST(Options, AColonSeparatesOnlyBeforeAKey) {
  const Options options = ParseOptions("log_dir=a:1/b c:Level=HOST, timeout=1.5:").value();
  EXPECT_EQ(options.log_dir, "a:1/b c");
  EXPECT_EQ(options.level, Level::kHost);
  EXPECT_EQ(options.timeout, 1.5);
}

TEST(Options, AnyPathSurvivesPrintingAndParsing) {
  for (const char* path : {"a:level=host", "\"", "'x' ", "a\"\"b:", "\n"}) {
    const Options options = ParseOptions(PrintOptions({.log_dir = path}, Option::kLayer)).value();
    EXPECT_EQ(options.log_dir, path);
  }
}

TEST(Options, MistakesAreNamed) {
  EXPECT_EQ(Problem("logdir=x"), "unknown option 'logdir'; did you mean 'log_dir'?");
  EXPECT_THAT(Problem("level=bound"), HasSubstr("did you mean 'bounds'?"));
  EXPECT_THAT(Problem("timeout=-1"), HasSubstr("timeout takes a number"));
  EXPECT_THAT(Problem("timeout=nan"), HasSubstr("timeout takes a number"));
  EXPECT_THAT(Problem("notes"), HasSubstr("'notes' is not key=value"));
  EXPECT_THAT(Problem("log_dir='x"), HasSubstr("no closing quote"));
}

TEST(Catalogue, FindsEachRuleByItsName) {
  for (const RuleInfo& info : AllRules()) {
    EXPECT_EQ(FindRule(info.name).value(), info.rule);
    EXPECT_EQ(&Describe(info.rule), &info);
  }
  EXPECT_THAT(std::string(FindRule("map-leek").status().message()), HasSubstr("'map-leak'"));
}

}  // namespace
}  // namespace clsan
