// The stress programs at a size that suits a test. `./dev bench stress` runs them at full size.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/harness.h"

namespace clsan::testing {
namespace {

using Shape = std::pair<std::string, std::string>;

class Stress : public ::testing::TestWithParam<Shape> {};

TEST_P(Stress, RunsClean) {
  const Checked run =
      Check({{PathOf("testapps/stress/stress"), GetParam().first, GetParam().second}});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.Hazards(), ::testing::IsEmpty()) << run.err;
}

INSTANTIATE_TEST_SUITE_P(Shapes, Stress,
                         ::testing::Values(Shape{"threads", "100"}, Shape{"commands", "50000"},
                                           Shape{"unwaited", "20000"}, Shape{"unordered", "5000"},
                                           Shape{"buffers", "3000"}, Shape{"queues", "100"},
                                           Shape{"mebibytes", "32"}, Shape{"lines", "1000"}),
                         [](const auto& info) { return info.param.first; });

}  // namespace
}  // namespace clsan::testing
