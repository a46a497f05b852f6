// Whatever clsan runs short of, it costs coverage and never the program's run.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <random>

#include "absl/strings/str_cat.h"
#include "tests/shell.h"

namespace clsan::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string Relay() { return PathOf("testapps/runtimes/relay"); }

// Fails calls from seeded points on: one call, or all that follow. CLSAN_SHORTAGES sets how many.
void FailAtRandom(const std::string& variable, int points) {
  const auto run = [&](const std::string& schedule) {
    return Execute({{Clsan(), "run", "--timeout", "60", "--", Relay()}, {{variable, schedule}}});
  };
  run("0 0");  // Fills the caches.
  const std::string counts = run("0 0").err;
  const std::string label = variable + " counts ";
  const int calls = std::stoi(counts.substr(counts.find(label) + label.size()));
  ASSERT_GT(calls, 0) << "the layer was not loaded\n" << counts;
  if (const char* more = std::getenv("CLSAN_SHORTAGES")) points = std::stoi(more);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int point = 0; point < points; ++point) {
    const std::string schedule =
        absl::StrCat(random() % calls, point % 2 == 0 ? " 1" : " 1000000000");
    SCOPED_TRACE(absl::StrCat(variable, "='", schedule, "'"));
    const Outcome outcome = run(schedule);
    // Without memory to start in, clsan sees no call, and `clsan run` says so.
    EXPECT_THAT(outcome.status, ::testing::AnyOf(0, 67)) << outcome.err;
    EXPECT_EQ(outcome.out, "relayed\n") << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("clsan: warning[")));
  }
}

TEST(Shortage, OfHeap) { FailAtRandom("FAIL_NEW", 40); }
TEST(Shortage, OfPages) { FailAtRandom("FAIL_MMAP", 12); }

TEST(Shortage, OfDeviceMemory) {
  for (const char* mode : {"room_for 4", "room_for 5", "lazy_room_for 4"}) {
    const Checked run = Check({{Relay()},
                               {{"OPENCL_LAYERS", PathOf("testapps/drivers/libfaulty_driver.so")},
                                {"FAULTY_DRIVER", mode}}});
    EXPECT_TRUE(Ends(run, 0, {"relayed"})) << mode;
    EXPECT_THAT(run.Hazards(), IsEmpty()) << run.err;
    if (mode[std::strlen(mode) - 1] == '4') {
      EXPECT_THAT(run.unchecked, ::testing::Contains(HasSubstr("kernel add"))) << run.err;
    }
  }
}

// Root may write anywhere, unless it drops that capability.
class Folders : public ShellTest, public ::testing::WithParamInterface<const char*> {
 protected:
  Outcome Unprivileged(const std::string& command) const {
    return Shell(absl::StrCat(
        "mkdir -p locked; chmod 555 locked; export POCL_CACHE_DIR=$XDG_CACHE_HOME/pocl\n",
        "export TMPDIR=$PWD/", GetParam(), " XDG_CACHE_HOME=$PWD/", GetParam(), "\n",
        geteuid() == 0 ? "setpriv --bounding-set=-all --inh-caps=-all " : "", "env ", command));
  }
};

TEST_P(Folders, TheBareLayerStillChecksKernels) {
  EXPECT_TRUE(Ends(Unprivileged("OPENCL_LAYERS=$LAYER " + Relay()), 0,
                   {"relayed", "without a journal", "code in 2 of 2 launches"}));
}

TEST_P(Folders, TheBareLayerStillReports) {
  EXPECT_TRUE(
      Ends(Unprivileged("OPENCL_LAYERS=$LAYER CLSAN_OPTIONS=log_dir=locked/logs $PROGRAM buggy"), 0,
           {"error[bad-unmap]"}));
}

TEST_P(Folders, TheCommandNeedsOnlyAPlaceForItsLogs) {
  EXPECT_TRUE(Ends(Unprivileged("clsan run -- " + Relay()), 2, {"cannot create"}));
  EXPECT_TRUE(Ends(Unprivileged("clsan run --log-dir new/logs -- " + Relay()), 0,
                   {"relayed", "code in 2 of 2 launches"}));
}

INSTANTIATE_TEST_SUITE_P(ReadOnlyOrMissing, Folders, ::testing::Values("locked", "locked/missing"));

}  // namespace
}  // namespace clsan::testing
