// The clsan command: running programs, reviewing their journals, and attaching.
#include <random>

#include "absl/strings/str_cat.h"
#include "tests/shell.h"

namespace clsan::testing {
namespace {

using Running = ShellTest;
using Suppressing = ShellTest;
using Crashes = ShellTest;
using Attaching = ShellTest;
using Manual = ShellTest;

TEST_F(Running, ExitStatuses) {
  EXPECT_TRUE(Ends(Shell("clsan run -- $PROGRAM fixed"), 0, {"0 errors", "checked: "}));
  EXPECT_TRUE(Ends(Shell("clsan run -- $PROGRAM buggy"), 66, {"error[bad-unmap]"}));
  EXPECT_TRUE(Ends(Shell("clsan run --fail-on never -- $PROGRAM buggy"), 0, {"1 error"}));
  EXPECT_TRUE(Ends(Shell("clsan run -- sh -c '$PROGRAM buggy; exit 3'"), 3, {"1 error"}));
  EXPECT_TRUE(Ends(Shell("clsan run -- true"), 67, {"no OpenCL call"}));
  EXPECT_TRUE(Ends(Shell("clsan run --allow-no-opencl true"), 0));
  EXPECT_TRUE(Ends(Shell("clsan run -- ./missing"), 127, {"cannot run ./missing"}));
}

TEST_F(Running, MistakesAreNamedBeforeTheProgramStarts) {
  EXPECT_TRUE(Ends(Shell("clsan rum"), 2, {"did you mean 'run'"}));
  EXPECT_TRUE(Ends(Shell("clsan run --levle host -- touch ran"), 2, {"did you mean '--level'"}));
  EXPECT_TRUE(Ends(Shell("CLSAN_OPTIONS=logdir=x clsan run touch ran"), 2, {"'log_dir'"}));
  EXPECT_TRUE(Ends(Shell("clsan run --json . touch ran"), 2, {"cannot write ."}));
  EXPECT_TRUE(Ends(Shell("clsan run --suppressions no touch ran"), 2, {"cannot read no"}));
  EXPECT_TRUE(Ends(Shell("clsan explain map-leek"), 2, {"did you mean 'map-leak'"}));
  EXPECT_TRUE(Ends(Shell("test ! -e ran"), 0));
}

TEST_F(Running, TheProgramKeepsItsArgumentsInputAndOutput) {
  EXPECT_EQ(
      Shell(R"(echo in | clsan run sh -c 'cat; printf "<%s>" "$@"' sh '[a,b]' '' --json)").out,
      "in\n<[a,b]><><--json>");
}

TEST_F(Running, SignalsReachTheProgram) {
  const std::string script = R"(exec clsan run -- sh -c \
      'trap "exit 9" TERM; echo ready >&2; while :; do sleep 0.01; done')";
  EXPECT_TRUE(Ends(Shell(script, "ready"), 9));
}

TEST_F(Running, ATimeoutKillsEvenDetachedDescendants) {
  // Shell() would wait for the sleeper, which holds stderr open.
  EXPECT_TRUE(
      Ends(Shell("clsan run --timeout 0.2 --json r -- sh -c 'setsid sleep 999 & wait'"), 124));
  EXPECT_NE(File("r").find("timed out"), std::string::npos);
}

TEST_F(Running, ChildrenWithHiddenStderrAreReportedAsOne) {
  EXPECT_TRUE(Ends(Shell("clsan run -- sh -c 'exec 2>/dev/null; $PROGRAM buggy; $PROGRAM buggy'"),
                   66, {"error[bad-unmap]: ", "1 error", "2 times, in 2 processes"}));
}

TEST_F(Running, RunsThatShareALogDirectoryJudgeOnlyThemselves) {
  EXPECT_TRUE(
      Ends(Shell(R"(for rank in 0 1; do PMI_RANK=$rank clsan run --log-dir d $PROGRAM buggy; done
                            clsan run --log-dir d $PROGRAM fixed)"),
           0));
  EXPECT_TRUE(Ends(Shell("clsan report d"), 66, {"1 error", "in ranks 0, 1", "in 3 processes"}));
}

TEST_F(Running, CleanRunsLeaveNothingAndOldOnesArePruned) {
  EXPECT_TRUE(Ends(Shell(R"(clsan run $PROGRAM fixed; OPENCL_LAYERS=$LAYER $PROGRAM fixed
                            echo "left: $(ls clsan-$UID | wc -l)."
                            touch clsan-$UID/20200101T0000{10..59}.000000-old-99999999.clsan
                            OPENCL_LAYERS=$LAYER $PROGRAM buggy 2>/dev/null
                            echo "kept: $(ls clsan-$UID | wc -l)."
                            stat -c %a clsan-$UID $(ls -d clsan-$UID/* | tail -1)
                            clsan report)"),
                   66, {"left: 0.", "kept: 21.", "700\n600\n", "error[bad-unmap]"}));
}

TEST_F(Running, HaltsOrBreaksAtAnError) {
  EXPECT_TRUE(Ends(Shell("CLSAN_OPTIONS=halt_on_error=1 OPENCL_LAYERS=$LAYER $ENDINGS endless"), 66,
                   {"error[bad-unmap]", "1 error"}));
  EXPECT_TRUE(Ends(Shell("clsan run --break-on-error $PROGRAM buggy"), 66));
  EXPECT_TRUE(Ends(Shell("clsan run --break-on-error gdb -batch -readnever -ex run -ex bt --args "
                         "$PROGRAM buggy"),
                   66, {"SIGTRAP", "in main"}));
}

TEST_F(Suppressing, WorksEverywhereAndNamesUnusedEntries) {
  const std::vector<std::string> texts = {"0 errors", "1 suppressed", "s:2: deadlock:*"};
  EXPECT_TRUE(Ends(Shell(R"(printf 'bad-unmap:function=main\r\ndeadlock:*\r\n' >s
      clsan run --suppressions s --halt-on-error --log-dir d -- env -C / $PROGRAM buggy)"),
                   0, texts));
  EXPECT_TRUE(Ends(Shell("clsan report d --suppressions s"), 0, texts));
  EXPECT_TRUE(
      Ends(Shell("CLSAN_OPTIONS=suppressions=s OPENCL_LAYERS=$LAYER $PROGRAM buggy"), 0, texts));
}

TEST_F(Suppressing, ABaselineFailsOnlyOnNewFindings) {
  EXPECT_TRUE(Ends(Shell("clsan run --write-baseline b $PROGRAM buggy"), 0));
  EXPECT_TRUE(Ends(Shell("clsan run --baseline b $PROGRAM buggy"), 0, {"1 suppressed"}));
  EXPECT_TRUE(Ends(Shell("clsan run --baseline b --halt-on-error $ENDINGS endless"), 66));
}

TEST_F(Crashes, ACrashInsideTheDriverNamesTheCallAndItsLine) {
  const std::vector<std::string> story = {
      "is inside clGetDeviceInfo", "|   clGetDeviceInfo(devices[0], CL_DEVICE_NAME",
      "#2 clEnqueueFillBuffer on queue #1", "writes bytes 0..128 of buffer #1",
      "bytes 16..48 of buffer #2, mapped for writing"};
  EXPECT_TRUE(Ends(Shell("clsan run $ENDINGS crash"), 139, story));
  EXPECT_TRUE(Ends(Shell("OPENCL_LAYERS=$LAYER $ENDINGS crash; clsan report"), 0, story));
}

TEST_F(Crashes, AHangCanBeLookedAtWhileItLasts) {
  EXPECT_TRUE(Ends(Shell(R"(CLSAN_OPTIONS=log_dir=d:level=host OPENCL_LAYERS=$LAYER $ENDINGS hang &
      while kill -0 $! && ! clsan report d 2>&1 | grep -q 'it waits for'; do sleep 0.05; done
      clsan report d; kill $!)"),
                   0,
                   {"is still running", "is inside clFinish", "waits for commands from #1 to #1000",
                    "spin(buffer #1, 0); global size 1", "spin(buffer #1, 999)", "and over"}));
}

TEST_F(Crashes, ADriverThatIsStillCompilingFinishesBeforeTheExitHandlers) {
  EXPECT_TRUE(
      Ends(Shell("POCL_CACHE_DIR=empty clsan run --level host $ENDINGS unwaited"), 3, {"it ran"}));
}

TEST_F(Crashes, AJournalIsReadWithoutItsProgramOrWithACopy) {
  Shell("cp $ENDINGS app; clsan run --log-dir d ./app crash; mkdir moved; mv app moved");
  EXPECT_TRUE(Ends(Shell("clsan report d"), 0, {"clGetDeviceInfo\n  --> app+0x"}));
  EXPECT_TRUE(Ends(Shell("cp $PROGRAM app; clsan report d"), 0, {"clGetDeviceInfo\n  --> app+0x"}));
  EXPECT_TRUE(Ends(Shell("clsan report d --binaries moved"), 0, {"endings.c:", "in crash"}));
}

// Set KILLS for more of them.
TEST_F(Crashes, SigkillAtAnyMomentLosesNoFinding) {
  const char* kills = getenv("KILLS");
  for (long left = kills != nullptr ? strtol(kills, nullptr, 10) : 12; left > 0; --left) {
    std::mt19937 random(left);
    const size_t made = Shell(absl::StrCat(R"(rm -rf d
        CLSAN_OPTIONS=log_dir=d:quiet=1 OPENCL_LAYERS=$LAYER $ENDINGS endless &
        while kill -0 $! && [ ! -d d ]; do sleep 0.002; done
        sleep )",
                                           0.002 + random() % 60000 / 1e6, "; kill -KILL $!; wait"))
                            .out.size();
    const Outcome report = Shell(R"(clsan report d --quiet --json r
        awk '/"rule"/ { mine = /bad-unmap/ } mine && /"count"/ { n++; sum += $2; mine = 0 }
             END { print n + 0, sum + 0 }' r)");
    size_t distinct = 0;
    size_t total = 0;
    std::istringstream(report.out) >> distinct >> total;
    EXPECT_GE(distinct, std::min<size_t>(made, 16)) << report.err;
    EXPECT_TRUE(total == made || total == made + 1) << total << " of " << made;
    if (made > 0) {
      EXPECT_NE(File("r").find(R"("problems": [])"), std::string::npos);
    }
  }
}

TEST_F(Crashes, WithoutRoomForAJournalFindingsStillShow) {
  EXPECT_TRUE(Ends(Shell("ulimit -f 64; OPENCL_LAYERS=$LAYER $PROGRAM buggy"), 0,
                   {"going on without a journal", "error[bad-unmap]", "1 error"}));
  EXPECT_TRUE(Ends(Shell("clsan run sh -c '$PROGRAM fixed; ulimit -f 64; $PROGRAM buggy'"), 67,
                   {"error[bad-unmap]", "incomplete: "}));
}

// Makes the system's loader blind to OPENCL_LAYERS.
constexpr char kOldLoader[] = R"(mkdir -p old; export LD_LIBRARY_PATH=$PWD/old
    loader=$(LD_LIBRARY_PATH= ldd $PROGRAM | awk '/libOpenCL/ { print $3 }')
    sed s/OPENCL_LAYER/UNUSED_LAYER/g $loader >old/libOpenCL.so.1
)";

TEST_F(Attaching, FindsAWayInUnderALoaderThatIgnoresLayers) {
  EXPECT_TRUE(Ends(Shell(absl::StrCat(kOldLoader, "clsan run --via layer $PROGRAM buggy")), 67));
  EXPECT_TRUE(Ends(Shell(absl::StrCat(kOldLoader, "clsan run $PROGRAM buggy")), 66,
                   {"error[bad-unmap]", "unmap_of_host_copy.c:", "shim"}));
  EXPECT_TRUE(Ends(Shell(absl::StrCat(kOldLoader, "clsan run $PROGRAM fixed")), 0, {"0 errors"}));
}

TEST_F(Attaching, FindsDriversThatOnlyAListNames) {
  EXPECT_TRUE(Ends(Shell(R"(mkdir none; export OCL_ICD_VENDORS=none
      OCL_ICD_FILENAMES=libmissing.so:$(cat /etc/OpenCL/vendors/pocl.icd) \
          clsan run testapps/loaders/own_loader)"),
                   0, {"warning[object-leak]", "own_loader.c:"}));
}

TEST_F(Attaching, OtherLayersStayUnderTheShim) {
  EXPECT_TRUE(Ends(Shell(R"(export FAULTY_DRIVER=same_address
      OPENCL_LAYERS=$ROOT/testapps/drivers/libfaulty_driver.so \
          clsan run --via icd testapps/reports/halo_exchange buggy)"),
                   66, {"error[map-overlap]"}));
}

TEST_F(Attaching, NothingIsCheckedTwiceWithBothTheLayerAndTheShim) {
  const std::string run = "OPENCL_LAYERS=$LAYER $PROGRAM fixed";
  const Outcome alone = Shell(run);
  EXPECT_TRUE(Ends(alone, 0, {"checked: "}));
  EXPECT_EQ(Shell(R"(cp -r /etc/OpenCL/vendors v; echo $ROOT/lib/libclsan_icd.so >v/clsan.icd
                     OCL_ICD_VENDORS=v )" +
                  run)
                .err,
            alone.err);
}

TEST_F(Attaching, TheDoctorProvesItOrSaysWhyNot) {
  EXPECT_TRUE(Ends(Shell("POCL_DEVICES=pthread clsan doctor"), 0,
                   {"--via icd       yes", "planted kernel-bounds", "planted host-ptr-freed",
                    "error[command-race]", "|   Check(", "Checking works"}));
  EXPECT_TRUE(Ends(Shell("mkdir v; OCL_ICD_FILENAMES= OCL_ICD_VENDORS=v clsan doctor"), 1,
                   {"There is no OpenCL device"}));
}

TEST_F(Manual, PagesAreInStepWithTheCode) {
  for (const std::string page : {"options.md", "rules.md"}) {
    EXPECT_EQ(ReadFile("docs/" + page), ReadFile("cli/" + page)) << "run ./dev docs";
  }
}

TEST_F(Manual, BashCompletesCommandsFlagsValuesAndRules) {
  EXPECT_EQ(Shell(R"(source $ROOT/share/bash-completion/completions/clsan
      try() { COMP_WORDS=(clsan "$@"); COMP_CWORD=$#; _clsan; echo "${COMPREPLY[@]}"; }
      try doc; try run --ti; try run --level b; try explain dead; try run -- app --ti)")
                .out,
            "doctor\n--timeout\nbounds\ndeadlock\n\n");
}

}  // namespace
}  // namespace clsan::testing
