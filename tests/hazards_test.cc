// Runs every labelled program in testapps/. The README there describes the labels.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "report/catalogue.h"
#include "tests/harness.h"

namespace clsan::testing {
namespace {

using ::testing::IsEmpty;

struct Program {
  std::string name;
  std::filesystem::path source;
  Invocation invocation;  // Without "buggy" or "fixed".
  std::string severity;   // Empty for either an error or a warning.
  std::string rule;       // Empty for a correct program.
  std::vector<std::string> side_effects;
};

void PrintTo(const Program& program, std::ostream* out) { *out << program.source; }

void ReadHazard(absl::string_view label, Program& program) {
  for (absl::string_view word : absl::StrSplit(label, ' ')) {
    if (word == "error" || word == "warning" || word == "note") {
      program.severity = std::string(word);
    } else if (absl::ConsumePrefix(&word, "+")) {
      program.side_effects.emplace_back(word);
    } else if (word != "none") {
      program.rule = std::string(word);
    }
  }
}

void ReadLabels(const std::filesystem::path& source, std::vector<Program>& programs) {
  Program whole{.name = source.stem(),
                .source = source,
                .invocation = {{PathOf(source.parent_path() / source.stem())}}};
  const std::string text = ReadFile(source);
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, "// hazard: ")) {
      ReadHazard(line, programs.emplace_back(whole));
    } else if (absl::ConsumePrefix(&line, "// driver: ")) {
      const bool has_scenarios = programs.empty() || programs.back().source != source;
      (has_scenarios ? whole : programs.back()).invocation.environment = {
          {"OPENCL_LAYERS", PathOf("testapps/drivers/libfaulty_driver.so")},
          {"FAULTY_DRIVER", std::string(line)}};
    } else if (absl::ConsumePrefix(&line, "SCENARIO(")) {
      const absl::string_view rest(line.data(), text.data() + text.size() - line.data());
      const std::vector<std::string> parts =
          absl::StrSplit(rest, absl::MaxSplits(absl::ByAnyChar(",\""), 3));
      Program& scenario = programs.emplace_back(whole);
      scenario.name += "_" + parts[0];
      scenario.invocation.command.push_back(parts[0]);
      ReadHazard(parts[2], scenario);
    }
  }
}

std::vector<Program> Programs(bool with_bug) {
  std::vector<Program> programs;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("testapps")) {
    if (entry.path().extension() == ".c") ReadLabels(entry.path(), programs);
  }
  if (with_bug)
    std::erase_if(programs, [](const Program& program) { return program.rule.empty(); });
  absl::c_sort(programs, [](const Program& a, const Program& b) { return a.name < b.name; });
  return programs;
}

Checked CheckVariant(const Program& program, const std::string& variant) {
  Invocation invocation = program.invocation;
  invocation.command.push_back(variant);
  invocation.stop_on = "no thread is left";
  // CASE_VIA=icd runs them all through the shim.
  const char* via = std::getenv("CASE_VIA");
  return Check(invocation, {"--via", via != nullptr ? via : "auto"});
}

// Whether the finding's first place in the program's own file follows a "// flagged" line.
bool PointsAtMark(const ReportedFinding& finding, const Program& program) {
  const std::vector<std::string> lines = absl::StrSplit(ReadFile(program.source), '\n');
  const auto is_mark = [](const std::string& line) {
    return absl::StripAsciiWhitespace(line) == "// flagged";
  };
  if (absl::c_none_of(lines, is_mark)) return true;
  for (const ReportedFrame& frame : finding.sites.at(0).frames) {
    if (absl::EndsWith(frame.file, program.source.string()))
      return is_mark(lines.at(frame.line - 2));
  }
  return false;
}

bool NeedsWatchpoints(const Program& program) {
  return absl::StartsWith(program.rule, "unsynced-host") || program.rule == "map-access" ||
         program.rule == "use-after-unmap";
}

class Buggy : public ::testing::TestWithParam<Program> {};
class Fixed : public ::testing::TestWithParam<Program> {};

TEST_P(Buggy, IsFlagged) {
  const Program& program = GetParam();
  const Checked run = CheckVariant(program, "buggy");
  if (run.status == kExitSkip) GTEST_SKIP() << run.err;
  bool found = false;
  for (const ReportedFinding& finding : run.findings) {
    const bool is_note = finding.severity == "note";
    if (finding.rule == program.rule) {
      found |= (program.severity.empty() ? !is_note : finding.severity == program.severity) &&
               PointsAtMark(finding, program);
    } else {
      EXPECT_TRUE(is_note || absl::c_linear_search(program.side_effects, finding.rule)) << run.err;
    }
  }
  const auto lacks_watchpoints = [](const std::string& gap) {
    return absl::StrContains(gap, "refuses hardware watchpoints");
  };
  if (!found && absl::c_any_of(run.unchecked, lacks_watchpoints) && NeedsWatchpoints(program)) {
    GTEST_SKIP() << "the coverage says that there are no watchpoints";
  }
  EXPECT_TRUE(found) << "expected " << program.severity << " " << program.rule << "\n" << run.err;
  if (program.severity == "error") {
    EXPECT_NE(run.status, 0);
  }
}

TEST_P(Fixed, IsSilent) {
  const Checked run = CheckVariant(GetParam(), "fixed");
  if (run.status == kExitSkip) GTEST_SKIP() << run.err;
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.Hazards(), IsEmpty()) << run.err;
}

// Each such program is also run as its own look-alike. driver_faults_test.cc has the other rules.
TEST(Labels, CoverEveryRule) {
  const std::vector<Program> programs = Programs(/*with_bug=*/true);
  for (const RuleInfo& rule : AllRules()) {
    if (rule.group == "Driver") continue;
    EXPECT_GE(std::ranges::count(programs, rule.name, &Program::rule), 2) << rule.name;
  }
}

std::string NameOf(const ::testing::TestParamInfo<Program>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Programs, Buggy, ::testing::ValuesIn(Programs(/*with_bug=*/true)), NameOf);
INSTANTIATE_TEST_SUITE_P(Programs, Fixed, ::testing::ValuesIn(Programs(/*with_bug=*/false)),
                         NameOf);

}  // namespace
}  // namespace clsan::testing
