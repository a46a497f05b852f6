// Watching host memory under other runtimes, other ways of attaching, and refused mechanisms.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>

#include "tests/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string Program(const std::string& name) { return PathOf("testapps/runtimes/" + name); }

struct Runtime {
  std::string name;
  std::string program;
  std::map<std::string, std::string> environment;
};

void PrintTo(const Runtime& runtime, std::ostream* out) { *out << runtime.name; }

class OnRuntime : public ::testing::TestWithParam<Runtime> {
 protected:
  static Checked CheckMode(const std::string& mode) {
    // ThreadSanitizer needs fewer random address bits than recent kernels use.
    return Check({{"setarch", "-R", Program(GetParam().program), mode}, GetParam().environment});
  }
};

TEST_P(OnRuntime, ACorrectProgramIsUnharmed) {
  const Checked run = CheckMode("fixed");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, "sum 100000\n");
  EXPECT_EQ(run.coverage.at("host_regions_watched"), 1);
}

TEST_P(OnRuntime, AnEarlyReadIsFlaggedAndTheProgramGoesOn) {
  const Checked run = CheckMode("early");
  ASSERT_THAT(run.Hazards(), ElementsAre("error unsynced-host-read")) << run.err;
  EXPECT_THAT(run.findings[0].sites[0].text, HasSubstr("// early"));
  EXPECT_THAT(run.out, HasSubstr("sum 100000\n"));
}

// The driver leaks, and is not built for ThreadSanitizer.
INSTANTIATE_TEST_SUITE_P(
    Runtimes, OnRuntime,
    ::testing::Values(Runtime{"plain", "pending_read"},
                      Runtime{"asan", "pending_read_asan", {{"ASAN_OPTIONS", "detect_leaks=0"}}},
                      Runtime{"tsan",
                              "pending_read_tsan",
                              {{"TSAN_OPTIONS", "suppressions=" + PathOf("tests/driver.tsan")}}},
                      Runtime{"jemalloc", "pending_read", {{"LD_PRELOAD", "libjemalloc.so.2"}}}),
    [](const auto& info) { return info.param.name; });

TEST(HostMemory, DeleteNamesTheAllocationAndTheDelete) {
  const Checked run = Check({{Program("pending_read"), "deleted"}});
  ASSERT_THAT(run.Hazards(), ElementsAre("error host-ptr-freed")) << run.err;
  EXPECT_THAT(run.findings[0].sites.front().text, HasSubstr("// deleted"));
  EXPECT_THAT(run.findings[0].sites.back().text, HasSubstr("// allocated"));
}

TEST(HostMemory, ARealFaultStillKills) {
  const Checked run = Check({{Program("pending_read"), "crash"}});
  EXPECT_EQ(run.status, 128 + SIGSEGV);
  EXPECT_EQ(run.coverage.at("host_regions_watched"), 1);
  EXPECT_THAT(run.Hazards(), IsEmpty());
}

TEST(HostMemory, ExplainsTheCallThatLookedLikeAWait) {
  const Checked run =
      Check({{PathOf("testapps/reports/padded_reorder"), "buggy"}}, {"--level", "host"});
  EXPECT_THAT(run.err, HasSubstr("note: clEnqueueBarrier at padded_reorder.c:"));
  EXPECT_THAT(run.err, HasSubstr("it does not make the host wait"));
}

TEST(HostMemory, ThinningShowsInTheCoverage) {
  const Checked run =
      Check({{PathOf("testapps/scenarios/host_transfers"), "tenth_round_of_a_loop", "fixed"}});
  EXPECT_EQ(run.coverage.at("host_regions"), 1000);
  EXPECT_LT(run.coverage.at("host_regions_watched"), 1000);
  EXPECT_THAT(run.unchecked, Contains(HasSubstr("only some are watched")));
}

TEST(BareLayer, CatchesAnAccessAndSaysWhatItCannotSee) {
  const Outcome run =
      Execute({{Program("pending_read"), "early"}, {{"OPENCL_LAYERS", LayerLibrary()}}});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr("error[unsynced-host-read]"));
  EXPECT_THAT(run.err, HasSubstr("frees are seen only under clsan run"));
}

TEST(BareLayer, NoticesAFreeByItsEffects) {
  const Outcome run =
      Execute({{Program("pending_read"), "deleted"}, {{"OPENCL_LAYERS", LayerLibrary()}}});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, ::testing::ContainsRegex("error.(host-ptr-freed|unsynced-host-write)"));
}

TEST(WithoutWatchpoints, PagesAndChecksumsRemain) {
  const Checked large = Check({{Program("without_perf"), Program("pending_read"), "early"}});
  EXPECT_THAT(large.Hazards(), ElementsAre("error unsynced-host-read"));
  const Checked small =
      Check({{Program("without_perf"), PathOf("testapps/cases/source_modified_during_async_write"),
              "buggy"}});
  EXPECT_THAT(small.Hazards(), ElementsAre("error unsynced-host-write"));
  EXPECT_THAT(small.unchecked, Contains(HasSubstr("refuses hardware watchpoints")));
}

TEST(UnderGdb, ACorrectProgramNeverStops) {
  for (const char* scenario : {"system_calls_on_neighbours", "system_calls_on_mapped_pointers"}) {
    const Checked run = Check(
        {{"gdb", "-q", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-readnever", "-ex",
          "run", "--args", PathOf("testapps/scenarios/bystanders"), scenario, "fixed"}});
    EXPECT_THAT(run.out, HasSubstr("exited normally")) << run.err;
    EXPECT_THAT(run.Hazards(), IsEmpty());
    EXPECT_GT(run.coverage.at("host_regions_watched"), 0);
  }
}

// `then` runs while a read into `host` is pending and faulthandler has just been enabled.
Checked CheckPython(const std::string& then) {
  return Check({{"/usr/bin/python3", "-c", R"(
import ctypes, faulthandler, numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
host = numpy.ones(100000, numpy.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host * 2)
done = cl.enqueue_copy(queue, host, buffer, is_blocking=False)
faulthandler.enable()
)" + then + "\ndone.wait()\nprint(host.sum())"}});
}

TEST(PythonWithFaulthandler, IsUnharmed) {
  const Checked run = CheckPython("");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, "200000\n");
}

TEST(PythonWithFaulthandler, HasItsEarlyReadFlagged) {
  const Checked run = CheckPython("host[50000]");
  EXPECT_THAT(run.Hazards(), ElementsAre("error unsynced-host-read")) << run.err;
  EXPECT_THAT(run.err, Not(HasSubstr("Fatal Python error")));
}

TEST(PythonWithFaulthandler, StillGetsItsRealFaults) {
  const Checked run = CheckPython("ctypes.string_at(0)");
  EXPECT_EQ(run.status, 128 + SIGSEGV);
  EXPECT_THAT(run.err, HasSubstr("Fatal Python error: Segmentation fault"));
}

}  // namespace
}  // namespace clsan::testing
