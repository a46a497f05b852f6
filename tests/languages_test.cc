// Findings in Python programs, and in C++ programs that use opencl.hpp, name the user's own line.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "tests/harness.h"

namespace clsan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr char kSetUp[] = R"(import threading, numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
first, second = cl.CommandQueue(context), cl.CommandQueue(context)
host = numpy.ones(100000, numpy.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)
def race():
    cl.enqueue_fill_buffer(first, buffer, numpy.int32(2), 0, host.nbytes)
    cl.enqueue_copy(second, host, buffer)
    first.finish()
)";

Checked CheckScript(const std::string& rest) {
  const std::string script = ScratchPath("script.py");
  std::ofstream(script) << kSetUp << rest;
  return Check({{"/usr/bin/python3", script}});
}

void ExpectRace(const Checked& run) {
  ASSERT_THAT(run.Hazards(), ElementsAre("error command-race")) << run.err;
  const std::vector<ReportedSite>& sites = run.findings[0].sites;
  EXPECT_THAT(sites[0].file, EndsWith("script.py"));
  EXPECT_EQ(sites[0].function, "race");
  EXPECT_EQ(sites[0].line, 8);
  EXPECT_THAT(sites[1].text, HasSubstr("enqueue_fill_buffer"));
  EXPECT_THAT(sites[0].detail, HasSubstr("script.py:5"));
}

TEST(Python, NamesTheLinesOfBothSides) { ExpectRace(CheckScript("race()\n")); }

TEST(Python, NamesThemInAnotherThread) {
  ExpectRace(
      CheckScript("thread = threading.Thread(target=race)\nthread.start()\nthread.join()\n"));
}

TEST(Python, NamesTheLineOfAnEarlyRead) {
  const Checked run =
      CheckScript("done = cl.enqueue_copy(first, host, buffer, is_blocking=False)\nhost.sum()\n");
  ASSERT_THAT(run.Hazards(), ElementsAre("error unsynced-host-read")) << run.err;
  EXPECT_EQ(run.findings[0].sites[0].text, "host.sum()");
}

TEST(Bindings, NameTheLineInTheProgram) {
  const Checked run = Check({{PathOf("testapps/runtimes/bindings")}});
  ASSERT_THAT(run.Hazards(), ElementsAre("error command-race")) << run.err;
  EXPECT_THAT(run.findings[0].sites[0].text, HasSubstr("second.enqueueReadBuffer"));
  EXPECT_THAT(run.findings[0].sites[1].text, HasSubstr("first.enqueueFillBuffer"));
}

}  // namespace
}  // namespace clsan::testing
