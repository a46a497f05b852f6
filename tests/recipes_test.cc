// Follows docs/ci.md and docs/reports.md with the real tools. `./dev recipes` installs them.
#include "tests/shell.h"

namespace clsan::testing {
namespace {

using Recipes = ShellTest;

TEST_F(Recipes, CTest) {
  EXPECT_TRUE(Ends(Shell(R"script(cat >CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.16)
project(example NONE)
enable_testing()
add_test(NAME good COMMAND $PROGRAM fixed)
add_test(NAME bad COMMAND $PROGRAM buggy)
EOF
      cmake -B build && clsan run -- ctest --test-dir build -j 8)script"),
                   66, {"100% tests passed", "error[bad-unmap]", "in 2 processes"}));
  EXPECT_TRUE(Ends(Shell(R"(sed -i 's/COMMAND/& clsan run --log-dir logs --/' CMakeLists.txt
      cmake -B build && ctest --test-dir build -j 8; clsan report build/logs)"),
                   66, {"1 tests failed out of 2", "bad (Failed)", "error[bad-unmap]"}));
}

TEST_F(Recipes, Bazel) {
  EXPECT_TRUE(Ends(
      Shell(
          R"script(cp -r "$(dirname "$(realpath $ROOT/WORKSPACE)")"/{WORKSPACE,.bazelversion,third_party} .
      printf '#!/bin/sh\nexec "$@"' >run.sh; chmod +x run.sh; rm testapps
      cat >BUILD <<EOF
sh_test(name = "good", srcs = ["run.sh"], args = ["$PROGRAM", "fixed"])
sh_test(name = "bad", srcs = ["run.sh"], args = ["$PROGRAM", "buggy"])
sh_test(name = "other", srcs = ["run.sh"], args = ["true"])
EOF
      unset TEST_TMPDIR
      echo "test:clsan --run_under='$(command -v clsan) run --allow-no-opencl --'" >.bazelrc
      bazel --batch --nohome_rc --output_base="$PWD.out" test --config=clsan //:all \
          --noenable_bzlmod --test_output=errors --test_env=XDG_CACHE_HOME=/tmp)script"),
      3, {"2 tests pass and 1 fails", "error[bad-unmap]"}));
}

TEST_F(Recipes, Pytest) {
  EXPECT_TRUE(Ends(Shell(R"script(cat >test_it.py <<EOF
import numpy as np, pyopencl as cl
def test_two_queues():
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    first, second = cl.CommandQueue(context), cl.CommandQueue(context)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 64)
    cl.enqueue_fill_buffer(first, buffer, np.int32(1), 0, 64)
    cl.enqueue_copy(second, np.empty(16, np.int32), buffer)
    first.finish()
EOF
      clsan run -- /usr/bin/python3 -m pytest -q test_it.py)script"),
                   66, {"1 passed", "error[command-race]"}));
}

TEST_F(Recipes, FourRanksWithOneBugGiveOneFinding) {
  const std::string mpirun = "mpirun --allow-run-as-root --oversubscribe -n 4 ";
  const std::vector<std::string> texts = {"1 error,", "4 times, in ranks 0, 1, 2, 3"};
  EXPECT_TRUE(Ends(Shell("export TMPDIR=/tmp; " + mpirun +
                         "clsan run --log-dir logs --quiet --fail-on never -- $PROGRAM buggy && "
                         "clsan report logs"),
                   66, texts));
  EXPECT_TRUE(
      Ends(Shell("export TMPDIR=/tmp; clsan run --log-dir more -- " + mpirun + "$PROGRAM buggy"),
           66, texts));
}

TEST_F(Recipes, TheGitHubWorkflowPassesActionlint) {
  EXPECT_TRUE(Ends(Shell("actionlint -verbose $ROOT/docs/examples/clsan.yml"), 0, {"0 errors"}));
}

// Findings with pictures, a crash, and a program whose name is markup.
constexpr char kEveryFormat[] = R"(git init -q .; app='<img src=x>&"'; cp $ENDINGS "$app"
    clsan run --quiet --notes --json r.json --sarif r.sarif --junit r.xml --html r.html -- sh -c \
        'testapps/reports/split_across_devices buggy; $PROGRAM buggy; "./$0" crash' "$app"
)";

TEST_F(Recipes, ReportsAreValid) {
  EXPECT_TRUE(Ends(Shell(kEveryFormat + std::string(R"(set -e
      /usr/bin/python3 -m jsonschema -i r.json $ROOT/docs/report.schema.json
      /usr/bin/python3 -m jsonschema -i r.sarif "$SARIF_SCHEMA"
      xmllint --xpath '//failure/@type' r.xml; grep '"uri"' r.sarif)")),
                   0, {R"(type="error")", R"("uri": "testapps/cases/unmap_of_host_copy.c")"}));
}

TEST_F(Recipes, ChromiumShowsThePicturesAndKeepsNamesAsText) {
  const Outcome page =
      Shell(kEveryFormat + std::string(R"(TMPDIR=/tmp chromium --headless --disable-gpu \
      $([ $UID != 0 ] || echo --no-sandbox) --disable-background-networking --no-first-run \
      --disable-component-update --disable-sync --user-data-dir="$PWD/profile" --dump-dom r.html)"));
  EXPECT_TRUE(
      Ends(page, 0, {R"(<g class="missing">)", "The bytes of buffer", "&lt;img src=x&gt;"}));
  EXPECT_EQ(page.out.find("<img"), std::string::npos);
}

}  // namespace
}  // namespace clsan::testing
