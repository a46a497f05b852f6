// What the kernel checks do beyond flagging each labelled program.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "absl/strings/str_split.h"
#include "tests/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Invocation Scenario(const std::string& program, const std::string& name, const char* variant) {
  return {{PathOf("testapps/kernels/" + program), name, variant}};
}

Invocation Language(const char* elements) {
  return {{PathOf("testapps/kernels/run_kernels"), PathOf("testapps/kernels/language.cl"),
           "-cl-std=CL3.0", elements}};
}

TEST(Language, TwinsComputeWhatTheOriginalsDo) {
  const Outcome bare = Execute(Language("256"));
  ASSERT_EQ(bare.status, 0) << bare.err;
  const Checked run = Check(Language("256"));
  EXPECT_EQ(run.out, bare.out);
  EXPECT_THAT(run.Hazards(), IsEmpty()) << run.err;
  EXPECT_EQ(run.coverage.at("launches_checked"), run.coverage.at("launches")) << run.err;
}

TEST(Language, EveryConstructIsChecked) {
  const Checked run = Check(Language("255"));
  std::set<std::string> flagged;
  for (const ReportedFinding& finding : run.findings) {
    if (finding.rule == "kernel-bounds") flagged.insert(finding.sites.back().detail);
  }
  const std::vector<std::string> lines = absl::StrSplit(run.out, '\n', absl::SkipEmpty());
  ASSERT_GE(lines.size(), 16) << run.err;
  for (const std::string& line : lines) {
    EXPECT_THAT(flagged, Contains(HasSubstr("kernel " + line.substr(0, line.find(' ') + 1))));
  }
}

TEST(Findings, DiffusionPointsAtTheBarrierAndBothAccesses) {
  const Checked run = Check({{PathOf("testapps/kernels/in_place_diffusion"), "buggy"}});
  ASSERT_THAT(run.Hazards(), ElementsAre("error barrier-fence")) << run.err;
  const std::vector<ReportedSite>& sites = run.findings[0].sites;
  ASSERT_EQ(sites.size(), 4);
  EXPECT_EQ(sites[0].line, 9);
  EXPECT_THAT(sites[0].detail, HasSubstr("lack CLK_GLOBAL_MEM_FENCE"));
  EXPECT_THAT(sites[1].text, HasSubstr("heat[at] = next"));
  EXPECT_THAT(sites[2].text, HasSubstr("heat[at - 1]"));
  EXPECT_THAT(sites[3].text, HasSubstr("clEnqueueNDRangeKernel"));
}

TEST(Findings, BoundsNameTheItemTheArgumentAndTheIndex) {
  const Checked run = Check(Scenario("launches", "observed", "buggy"));
  ASSERT_THAT(run.Hazards(), ElementsAre("error kernel-bounds")) << run.err;
  const ReportedFinding& finding = run.findings[0];
  EXPECT_EQ(finding.count, 3);
  EXPECT_THAT(finding.message, HasSubstr("argument 0 (a)"));
  EXPECT_EQ(finding.sites[0].detail,
            "work-item 1023 (local 31 in group 31) writes a[1024]: bytes 4096..4100 of 4096, "
            "which hold 1024 elements");
}

TEST(Findings, KeepTheFileOfAnIncludedLine) {
  const Checked run = Check(Scenario("launches", "compiled_and_linked", "buggy"));
  ASSERT_THAT(run.Hazards(), ElementsAre("error kernel-bounds")) << run.err;
  EXPECT_EQ(run.findings[0].sites[0].function, "put");
  const Checked included = Check(Scenario("launches", "header_gone_by_launch", "buggy"));
  ASSERT_THAT(included.Hazards(), ElementsAre("error kernel-bounds")) << included.err;
  EXPECT_THAT(included.findings[0].sites[0].file, HasSubstr("/store.h"));
  EXPECT_EQ(included.findings[0].sites[0].line, 1);
}

TEST(Launches, LookTheSameToTheProgram) {
  const Invocation invocation = Scenario("launches", "observed", "fixed");
  const Checked run = Check(invocation);
  EXPECT_EQ(run.out, Execute(invocation).out);
  EXPECT_EQ(run.coverage.at("launches_checked"), 3);
  EXPECT_EQ(run.coverage.at("kernels_instrumented"), 1);
}

TEST(Overruns, KeepTheResultsThatAreSafeToKeep) {
  for (const char* name : {"vector_load_over_both_ends", "vector_store_over_the_end",
                           "struct_load_over_the_end", "just_past_local_argument"}) {
    const Checked run = Check(Scenario("bounds", name, "buggy"));
    EXPECT_THAT(run.Hazards(), Contains("error kernel-bounds")) << name;
    EXPECT_EQ(run.out, "right\n") << name;
    EXPECT_EQ(run.coverage.at("launches_checked"), 1) << run.err;
  }
}

TEST(Launches, AreEachJudgedInALongStream) {
  const Checked run = Check(Scenario("launches", "long_stream", "buggy"));
  ASSERT_THAT(run.Hazards(), ElementsAre("error kernel-race")) << run.err;
  EXPECT_EQ(run.findings[0].count, 3);
  EXPECT_EQ(run.coverage.at("launches_checked"), 600);
}

TEST(Launches, AreJudgedOnceALaterCommandIsSeenComplete) {
  const Checked run = Check(Scenario("launches", "seen_through_a_marker", "buggy"));
  EXPECT_THAT(run.Hazards(), ElementsAre("error kernel-bounds")) << run.err;
}

TEST(Levels, EachAddsToTheLast) {
  const Invocation overrun = Scenario("bounds", "halo_before_start", "buggy");
  const Invocation race = Scenario("races", "neighbouring_bytes", "buggy");
  EXPECT_THAT(Check(overrun, {"--level", "bounds"}).Hazards(), ElementsAre("error kernel-bounds"));
  EXPECT_THAT(Check(race, {"--level", "bounds"}).Hazards(), IsEmpty());
  EXPECT_EQ(Check(race, {"--level", "host"}).coverage.at("launches_checked"), 0);
}

TEST(Levels, HostKnowsWhichArgumentsAreOnlyRead) {
  const Checked run = Check({{PathOf("testapps/cases/legal_two_queues_read_non_const_argument")}},
                            {"--level", "host"});
  EXPECT_THAT(run.findings, IsEmpty()) << run.err;
}

TEST(Coverage, NamesWhatTheFiltersLeaveOut) {
  const Invocation race = Scenario("races", "neighbouring_bytes", "buggy");
  EXPECT_THAT(Check(race, {"--kernels", "other,k*"}).Hazards(), ElementsAre("error kernel-race"));
  for (const char* filter : {"--kernels=other", "--skip-kernels=?"}) {
    const Checked run = Check(race, {filter});
    EXPECT_THAT(run.Hazards(), IsEmpty());
    EXPECT_THAT(run.unchecked, ElementsAre("kernel k: the kernel filters leave it out"));
  }
}

TEST(Coverage, SaysWhyAKernelRanAsItIs) {
  const Checked run = Check(Scenario("launches", "inline_assembly", "fixed"));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.unchecked, ElementsAre("kernel k: it has inline assembly"));
}

TEST(Cache, KnowsTheSourceOfABinaryFromAnEarlierRun) {
  Invocation invocation = Scenario("launches", "from_binary", "buggy");
  invocation.environment["BINARY_CACHE"] = ScratchPath("binary");
  const std::string cache = "--cache-dir=" + ScratchPath("cache");
  EXPECT_THAT(Check(invocation, {cache}).Hazards(), ElementsAre("error kernel-bounds"));
  EXPECT_THAT(Check(invocation, {cache}).Hazards(), ElementsAre("error kernel-bounds"));
}

TEST(Cache, AdmitsThatABinaryIsUnknown) {
  Invocation invocation = Scenario("launches", "from_binary", "fixed");
  invocation.environment["BINARY_CACHE"] = ScratchPath("binary");
  ASSERT_EQ(Execute(invocation).status, 0);
  const Checked run = Check(invocation, {"--cache-dir", ScratchPath("cache")});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.unchecked, ElementsAre(HasSubstr("a binary that clsan did not see built")));
}

TEST(Rewriter, CostsOnlyCoverageIfItIsKilled) {
  const std::filesystem::path tree = ScratchPath("tree"),
                              rewriter = tree / "libexec/clsan-rewriter";
  std::filesystem::create_directories(tree / "lib");
  std::filesystem::create_directories(tree / "libexec");
  std::filesystem::copy_file(LayerLibrary(), tree / "lib/libclsan.so");
  std::ofstream(rewriter) << "#!/bin/sh\nprintf 'half a reply'\nkill -KILL $$\n";
  std::filesystem::permissions(rewriter, std::filesystem::perms::owner_all);

  Invocation invocation = Scenario("bounds", "just_past_local_argument", "fixed");
  invocation.environment["OPENCL_LAYERS"] = tree / "lib/libclsan.so";
  const Outcome run = Execute(invocation);
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, "right\n");
  EXPECT_THAT(run.err, HasSubstr("the rewriter crashed"));
}

TEST(Cache, MayBeUnwritable) {
  const Checked run =
      Check(Scenario("races", "neighbouring_bytes", "buggy"), {"--cache-dir", "/dev/null/cache"});
  EXPECT_THAT(run.Hazards(), ElementsAre("error kernel-race")) << run.err;
}

}  // namespace
}  // namespace clsan::testing
