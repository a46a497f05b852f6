#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "report/html_format.h"
#include "report/json_format.h"
#include "report/junit_format.h"
#include "report/pictures.h"
#include "report/places.h"
#include "report/source_uri.h"
#include "report/text_format.h"

namespace clsan {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Review ReviewWithEverywhere(const std::string& text) {
  const Site site{text, StackId::kNone, {2, Frame{text, text, 1, text, text}}, text};
  Review review{.unchecked = {{{text, text}, 1}}, .problems = {text}, .ending = text};
  review.findings.push_back({{.message = text,
                              .sites = {site, site},
                              .notes = {text},
                              .fix = text,
                              .kernel = text,
                              .timeline = {{{1, text, text}}},
                              .bytes = {text, 8, {{text, 0, 4}}}}});
  return review;
}

TEST(Formats, UsersTextStaysText) {
  const Review review = ReviewWithEverywhere("\"'><x a='1'>]]>&\x1b[2J\xff");
  for (const std::string& page : {HtmlReport(review, {}), JunitReport(review, {})}) {
    EXPECT_THAT(page, AllOf(HasSubstr("&lt;x a=&#39;1&#39;&gt;"), Not(HasSubstr("<x")),
                            Not(HasSubstr("\x1b")), Not(HasSubstr("\xff"))));
  }
  EXPECT_THAT(JsonReport(review, {}) + SarifReport(review, {}), Not(HasSubstr("\xff")));
  EXPECT_THAT(FindingText(review.findings[0], Colour::kOff) + SummaryText(review, Colour::kOff),
              Not(HasSubstr("\x1b")));
}

TEST(Formats, JunitFailsWhatTheExitStatusWould) {
  Review review{.counters = {1}};
  review.findings.push_back({{.severity = Severity::kWarning}});
  EXPECT_THAT(JunitReport(review, {}), HasSubstr(R"(failures="0" errors="0" skipped="1")"));
  EXPECT_THAT(JunitReport(review, {.fail_on = FailOn::kWarning}), HasSubstr(R"(failures="1")"));
  EXPECT_THAT(JunitReport({}, {}), HasSubstr(R"(errors="1")"));
}

TEST(Places, TheLineShownIsTheUsers) {
  const Frame copy{.function = "memcpy", .module = "/lib/libc.so.6"};
  const Frame binding{"cl::Event::wait", "/sdk/CL/opencl.hpp", 9};
  const Frame library{.function = "fft", .module = "/lib/libfft.so", .offset = 0x20};
  const Frame caller{"main", "/src/app.cc", 12, "fft();"};
  EXPECT_EQ(ShortPlace({copy, binding, caller}), "app.cc:12");
  EXPECT_EQ(ShortPlace({binding, library}), "libfft.so+0x20");
  EXPECT_THAT(FindingText({.sites = {{.frames = {library, caller}}}}, Colour::kOff),
              HasSubstr("app.cc:12 in main\n  12 | fft();\n      through libfft.so+0x20 in fft\n"));
}

TEST(Pictures, DrawOnlyDirectEdgesAndTheMissingOne) {
  const std::string svg = TimelineFigure({{{1, "a", "w", {}},
                                           {2, "a", "x", {1}},
                                           {3, "a", "y", {1, 2}, true},
                                           {4, "b", "z", {}, true}}});
  size_t edges = 0;
  for (size_t at = 0; (at = svg.find("\"edge\"", at + 1)) != svg.npos;) ++edges;
  EXPECT_EQ(edges, 2);
  EXPECT_THAT(svg, AllOf(HasSubstr("\"missing\""), HasSubstr("nothing orders #3 and #4")));
}

TEST(SourceUri, IsRelativeToTheRepository) {
  const std::string root = ::testing::TempDir() + "repository";
  std::filesystem::create_directories(root + "/.git");
  std::filesystem::create_directories(root + "/build");
  const std::filesystem::path start = std::filesystem::current_path();
  std::filesystem::current_path(root + "/build");
  EXPECT_EQ(SourceUri(root + "/src/a b#.c", ""), "src/a%20b%23.c");
  EXPECT_EQ(SourceUri(root + "/src/a.c", root + "/src/"), "a.c");
  EXPECT_EQ(SourceUri("/elsewhere/a.c", root), "file:///elsewhere/a.c");
  EXPECT_EQ(SourceUri("built/by/bazel.c", ""), "built/by/bazel.c");
  std::filesystem::current_path(start);
}

}  // namespace
}  // namespace clsan
