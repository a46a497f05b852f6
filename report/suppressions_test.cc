#include "report/suppressions.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

namespace clsan {
namespace {

using ::testing::HasSubstr;

Finding Example() {
  return {.rule = Rule::kMapLeak,
          .severity = Severity::kWarning,
          .message = "buffer #3 stays mapped",
          .sites = {{.frames = {{.function = "fft::Plan::Run", .module = "/lib/libfft.so.2"},
                                {"main", "/work/app/src/solver.c", 40, "  run(plan);", "/app"}}}},
          .kernel = "blur_rows"};
}

bool Suppresses(absl::string_view file, const Finding& finding = Example()) {
  return !FindMatches(ParseSuppressions(file, "s").value(), finding).empty();
}

std::string Problem(absl::string_view file) {
  return std::string(ParseSuppressions(file, "s").status().message());
}

TEST(Suppressions, MatchByRuleKernelFunctionFileOrLibrary) {
  for (const char* line :
       {"map-leak:*", "map-*:blur", "*:kernel=^blur_rows$", "map-leak:function=fft::*::Run",
        "map-leak:fft::Plan", "map-leak:file=src/solver.c", "map-leak:file=^solver.c$",
        "map-leak:library=^libfft.so"}) {
    EXPECT_TRUE(Suppresses(line)) << line;
  }
  for (const char* line : {"object-leak:*", "map-leak:kernel=main", "map-leak:^rows", "*:blur$",
                           "*:rows*blur", "map-leak:file=libfft", "# map-leak:*", "*:id=0"}) {
    EXPECT_FALSE(Suppresses(line)) << line;
  }
}

TEST(Suppressions, ReadAsEditorsSaveThem) {
  EXPECT_TRUE(Suppresses("\xef\xbb\xbfmap-leak:main\r\n"));
  EXPECT_TRUE(Suppresses("\r\n# known\r\t MAP-Leak : Kernel = blur   # until 2.0\r\n\r\n"));
}

TEST(Suppressions, ABadLineIsNamed) {
  EXPECT_EQ(Problem("\nmap-leek:x"), "s:2: unknown rule 'map-leek'; did you mean 'map-leak'?");
  EXPECT_THAT(Problem("map-leak:kernal=x"), HasSubstr("did you mean 'kernel'?"));
  EXPECT_THAT(Problem("map-leak"), HasSubstr("RULE:*"));
  EXPECT_THAT(Problem("version: 2"), HasSubstr("only version 1"));
  EXPECT_THAT(Problem(std::string("\xff\xfem\0a\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(Problem(std::string(2 << 20, '\n')), HasSubstr("limit"));
}

TEST(Baseline, FollowsAFindingThatMovesButNotOneThatChanges) {
  const Finding before = Example();
  const std::string baseline = BaselineText({&before});
  Finding after = before;
  after.message = "buffer #9 stays mapped";
  after.sites[0].frames[0] = {
      .function = "fft::Plan::Run", .module = "/opt/libfft.so.3", .offset = 8};
  after.sites[0].frames[1] = {"main", "/ci/src/solver.c", 77, "\trun( plan );", "/ci/app"};
  EXPECT_TRUE(Suppresses(baseline, after));
  after.sites[0].frames[1].text = "run(other);";
  EXPECT_FALSE(Suppresses(baseline, after));
}

// Users have these ids in their baselines.
TEST(Baseline, IdsNeverChange) { EXPECT_EQ(Fingerprint(Example()), "d2154b5774976d7a"); }

TEST(Suppressions, AnyTextIsReadOrRefusedByLine) {
  const std::string kPieces[] = {"map-leak", ":",       "*",    "^",        "$",    "=",
                                 "#",        " ",       "\r",   "\n",       "file", "id",
                                 "main",     "version", "\xff", "\xef\xbb", "*:"};
  int accepted = 0;
  for (int round = 0; round < 10000; ++round) {
    std::mt19937 random(round);
    std::string text = round % 2 ? "*:" : "";
    for (size_t n = random() % 10; n > 0; --n) text += kPieces[random() % std::size(kPieces)];
    const auto entries = ParseSuppressions(text, "s");
    if (entries.ok()) {
      accepted += !FindMatches(*entries, Example()).empty();
    } else {
      ASSERT_THAT(Problem(text), ::testing::StartsWith("s:"));
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace clsan
