// --repeat, --reference, captures and clsan replay.
#include <gtest/gtest.h>
#include <xxhash.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "tests/shell.h"

namespace clsan::testing {
namespace {

using Strings = std::vector<std::string>;

constexpr char kWrongWeight[] = "miscompile DO(5, 1, 1, 1) => DO(5, 1, 1, 1.001)";

Invocation On(const std::string& fault, const std::string& program, Strings arguments = {}) {
  arguments.insert(arguments.begin(), PathOf("testapps/" + program));
  return {.command = arguments,
          .environment = {{"OPENCL_LAYERS", PathOf("testapps/drivers/libfaulty_driver.so")},
                          {"FAULTY_DRIVER", fault}}};
}

Invocation Scenario(const std::string& name, const std::string& fault = "") {
  return On(fault, "comparisons/reruns", {name, "fixed"});
}

// Runs k(a, b) with this body on 256 items, repeated and against the second device.
Checked CheckKernel(const std::string& type, const std::string& body, const std::string& fault,
                    Strings flags = {}) {
  Invocation invocation = Scenario("given", fault);
  invocation.environment["KERNEL"] =
      "typedef struct { char tag; float3 place; } Body;\n"
      "kernel void k(global " +
      type + "* a, global const float* b) { const int i = get_global_id(0); " + body + " }";
  flags.insert(flags.end(), {"--repeat", "1", "--reference", "0:1"});
  return Check(invocation, flags);
}

::testing::AssertionResult Agrees(Checked checked, uint64_t launches) {
  if (checked.status == 0 && checked.Hazards().empty() &&
      checked.coverage["launches_compared"] == launches) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "status " << checked.status << "\n" << checked.err;
}

class DriverFaults : public ShellTest {
 protected:
  // Compiles the capture's standalone program, and runs it without clsan.
  Outcome Reproduce(const std::string& capture, const std::string& fault) const {
    return Shell(
        "cd " + capture +
        " && { [ -x reproduce ] ||"
        "      cc -std=c99 -Wall -Wextra -Werror reproduce.c -o reproduce -lOpenCL; } && " +
        Under(fault) + "./reproduce");
  }

  static std::string Under(const std::string& fault) {
    return "OPENCL_LAYERS=$ROOT/testapps/drivers/libfaulty_driver.so FAULTY_DRIVER='" + fault +
           "' ";
  }
};

TEST_F(DriverFaults, PaddedReorderOnAFlakyDriver) {
  const Checked checked = Check(On("flaky", "reports/padded_reorder", {"fixed"}),
                                {"--repeat", "3", "--capture", folder_});
  EXPECT_EQ(checked.Hazards(), Strings{"error nondeterministic-kernel"});
  EXPECT_TRUE(Ends(checked, 66,
                   {"argument 0 (dst) differs in 1 of 446912 elements",
                    "dst[223456] is 0 in one run, but 350144.5 in another", "suspect the driver",
                    "padded_reorder.c:33"}));
  EXPECT_TRUE(Ends(Reproduce("reorder-1", "flaky"), 1, {"dst[223456] is 0, expected 350144.5"}));
  EXPECT_TRUE(Ends(Reproduce("reorder-1", ""), 0, {"no difference in 100 runs"}));
  EXPECT_TRUE(
      Ends(Shell(Under("flaky") + "clsan replay reorder-1"), 66, {"dst[223456] is 0 here"}));
}

TEST_F(DriverFaults, LatticeOnAMiscompilingDriver) {
  const Checked checked =
      Check(On(kWrongWeight, "kernels/lattice"), {"--reference", "0:1", "--capture", folder_});
  EXPECT_EQ(checked.Hazards(), Strings{"error device-mismatch"});
  // Direction 5 starts at 5 * 256.
  EXPECT_TRUE(Ends(checked, 66,
                   {"first in to[1280]", "launch 1 of step_lattice", "256 of 2304 elements",
                    "no hazard was found and the devices disagree: suspect the driver"}));
  EXPECT_TRUE(Ends(Reproduce("step_lattice-1", kWrongWeight), 1, {"to[1280] is"}));
  EXPECT_TRUE(Ends(Reproduce("step_lattice-1", ""), 0));
  const std::string replay = Under(kWrongWeight) + "clsan replay step_lattice-1";
  EXPECT_TRUE(Ends(Shell(replay), 66, {"to[1280]"}));
  EXPECT_TRUE(Ends(Shell(replay + " --device 0:1"), 0, {"gave the expected results"}));
  EXPECT_TRUE(Ends(Shell(replay + " --tolerance 0.01"), 0));
}

TEST_F(DriverFaults, ASoundDriverIsSilentAndNothingIsCaptured) {
  const Strings flags = {"--repeat", "3", "--reference", "0:1", "--capture", folder_};
  EXPECT_TRUE(Agrees(Check(On("", "reports/padded_reorder", {"fixed"}), flags), 1));
  EXPECT_TRUE(Agrees(Check(On("", "kernels/lattice"), flags), 4));
  EXPECT_TRUE(std::filesystem::is_empty(folder_));
}

TEST(Comparisons, LimitsAndFiltersAppearInTheCoverage) {
  const Invocation lattice = On("", "kernels/lattice");
  const Checked limited = Check(lattice, {"--repeat", "1", "--launch-limit", "3"});
  EXPECT_TRUE(Agrees(limited, 3));
  EXPECT_TRUE(Ends(limited, 0, {"past --launch-limit"}));
  EXPECT_TRUE(Agrees(Check(lattice, {"--repeat", "1", "--skip-kernels", "step*"}), 0));
  EXPECT_TRUE(Ends(Check(lattice, {"--reference", "0:0"}), 0, {"the reference device itself"}));
  EXPECT_TRUE(Ends(Check(lattice, {"--reference", "abacus"}), 2,
                   {"no device matches 'abacus'; there is 0:0"}));
}

TEST(Comparisons, WorkThroughTheShim) {
  EXPECT_EQ(
      Check(On(kWrongWeight, "kernels/lattice"), {"--reference", "0:1", "--via", "icd"}).Hazards(),
      Strings{"error device-mismatch"});
}

TEST(Comparisons, WithoutTheHazardChecksADifferenceIsOnlyAWarning) {
  EXPECT_EQ(
      Check(On("flaky", "reports/padded_reorder", {"fixed"}), {"--repeat", "3", "--level", "host"})
          .Hazards(),
      Strings{"warning nondeterministic-kernel"});
}

TEST_F(DriverFaults, AGatedLaunchIsRecordedAsItRuns) {
  EXPECT_TRUE(Agrees(Check(Scenario("gated"),
                           {"--repeat", "1", "--capture-launch", "twice:1", "--capture", folder_}),
                     2));
  EXPECT_EQ(File("twice-1/memory-0.input").substr(0, 5), std::string("\7\0\0\0\7", 5));
  EXPECT_TRUE(Ends(Shell("ls -d twice* && clsan replay twice-1"), 0, {"twice-1\nlaunch 1"}));
}

TEST(Comparisons, EveryKindOfMemoryIsRecorded) {
  EXPECT_TRUE(Agrees(Check(Scenario("memories"), {"--repeat", "1", "--reference", "0:1"}), 3));
}

TEST(Comparisons, AProgramThatNeverWaitsIsJudgedAtExit) {
  EXPECT_TRUE(
      Ends(Check(Scenario("never_waits", "miscompile *= 2 => *= 3"), {"--reference", "0:1"}), 66,
           {"a[1] is 3 on the device, but 2 on the reference"}));
}

TEST_F(DriverFaults, ImagesAreComparedByPixel) {
  const std::string fault = "miscompile + add => + add + 1";
  EXPECT_TRUE(Ends(Check(Scenario("images", fault), {"--reference", "0:1", "--capture", folder_}),
                   66, {"to(0, 5)[0] is 4 on the device, but 3 on the reference"}));
  EXPECT_TRUE(Ends(Reproduce("k-1", fault), 1, {"to[160][0] is 4, expected 3"}));
  EXPECT_TRUE(Ends(Shell("clsan replay k-1"), 0));
}

TEST(Comparisons, ARaceIsTheProgramsFault) {
  const Checked checked = CheckKernel("int", "a[0] = i + 1;", "miscompile i + 1 => i + 2");
  EXPECT_EQ(checked.Hazards(), Strings{"error kernel-race"});
  EXPECT_TRUE(Ends(checked, 66, {"a hazard (kernel-race): mend that first"}));
}

TEST(Comparisons, OnlyAtomicsThatCommuteAreCompared) {
  const Checked ordered = CheckKernel("int", "a[1 + atomic_inc(a)] = i;", "");
  EXPECT_TRUE(Agrees(ordered, 0));
  EXPECT_TRUE(Ends(ordered, 0, {"(atomic_inc) make the order of work-items matter"}));
  EXPECT_TRUE(Ends(CheckKernel("int", "if (i) atomic_add(a, 2);", "miscompile 2); => 3);"), 66,
                   {"a[0] is 765 on the device, but 510 on the reference"}));
}

TEST(Comparisons, WhatAKernelPrintsAppearsOnce) {
  const Checked checked = CheckKernel("int", R"(if (i == 0) printf("hello\n");)", "");
  EXPECT_TRUE(Agrees(checked, 0));
  EXPECT_EQ(checked.out, "hello\n");
}

TEST(Comparisons, FloatsInBytesMayRoundAndBeAnyNan) {
  const std::string body =
      "((global float*)a)[i] = i == 0 ? nan(1U) : i == 1 ? b[i] * 1.0f - b[1] : b[i] * 1.0f;";
  const std::string fault =
      "miscompile 1U) : i == 1 ? b[i] * 1.0f - b[1] : b[i] * 1.0f => "
      "2U) : i == 1 ? b[i] * 1.000001f - b[1] : b[i] * 1.000001f";
  EXPECT_TRUE(Agrees(CheckKernel("uchar", body, fault), 1));
  EXPECT_TRUE(Ends(CheckKernel("uchar", body, fault, {"--tolerance", "0"}), 66, {"first in a[1]"}));
}

// One device fuses, as it may, and the kernel magnifies nothing but the rounding error.
TEST(Comparisons, MagnifiedFusingIsNoMismatch) {
  const Checked checked = CheckKernel(
      "float", "float x = b[i], square = x * x, again = x * x; a[i] = 1e9f * (again - square);",
      "miscompile (again - square) => (x * x - square)");
  EXPECT_TRUE(Agrees(checked, 0));
  EXPECT_TRUE(Ends(checked, 0, {"but not once fused and fast arithmetic is turned off"}));
}

TEST(Comparisons, IntegersFromApproximateValuesMayDiffer) {
  const Checked checked =
      CheckKernel("int", "a[i] = cos(b[i]) * 1e9f;", "miscompile 1e9f => 1.0000002e9f");
  EXPECT_TRUE(Agrees(checked, 0));
  EXPECT_TRUE(Ends(checked, 0, {"in integers that it makes from approximate values"}));
}

TEST(Comparisons, StructsAreComparedByMember) {
  EXPECT_TRUE(Ends(CheckKernel("Body", "if (i < 8) a[i] = (Body){1, (float3)(b[i], 0.5f, 0)};",
                               "miscompile 0.5f => 0.25f"),
                   66, {"a[0].place[1] is 0.25 on the device, but 0.5 on the reference"}));
}

// Works on a copy of a capture that the first release wrote.
class Replay : public ShellTest {
 protected:
  Replay() { Shell("cp -rL \"$ROOT/tests/captures/version-1\" c && chmod -R u+w c"); }

  // Changes a file as someone would who knows about the checksums.
  void Forge(const std::string& name, const std::string& from, const std::string& to) const {
    std::string text = File("c/" + name);
    text.replace(text.find(from), from.size(), to);
    std::ofstream(folder_ + "/c/" + name) << text;
    char digits[17];
    std::snprintf(digits, sizeof digits, "%016lx", XXH64(text.data(), text.size(), 0));
    std::ofstream(folder_ + "/c/checksums", std::ios::app) << digits << "  " << name << "\n";
  }

  Outcome Run(const std::string& first = "true") const {
    return Shell(first + " && clsan replay c --device 0:0");
  }
};

TEST_F(Replay, OpensVersion1AndWritesNothing) {
  const std::string list = "find . -ls";
  const std::string before = Shell("cd c && " + list).out;
  EXPECT_TRUE(Ends(Run(), 0, {"gave the expected results"}));
  EXPECT_EQ(Shell("cd c && " + list).out, before);
}

TEST_F(Replay, RefusesDamagedFiles) {
  const std::pair<const char*, const char*> damages[] = {
      {"echo 1 >>c/memory-0.expected", "memory-0.expected has 4098 bytes, not 4096"},
      {"printf x | dd of=c/memory-0.input conv=notrunc", "memory-0.input does not match its"},
      {"mv c/memory-0.input outside; ln -s ../outside c/memory-0.input", "is a symbolic link"},
      {"rm c/kernel.cl", "cannot open kernel.cl"},
      {"mkfifo c/kernel.cl", "kernel.cl is not a regular file"},
      {"sed -i s/1024/2048/ c/capture.json", "capture.json does not match its checksum"},
      {"sed -i 's/\"version\": 1/\"version\": 2/' c/capture.json", "needs a newer clsan"},
      {"truncate -s 100 c/capture.json", "capture.json: parse error"},
      {"truncate -s 1T c/capture.json", "bytes, not at most"},
      {"rm -r c", "cannot open the capture c"}};
  // Each is found before those above it.
  for (const auto& [damage, message] : damages) EXPECT_TRUE(Ends(Run(damage), 2, {message}));
}

TEST_F(Replay, RefusesWhatCouldReachOutside) {
  Forge("capture.json", "-DFIXED=1", "-include ../outside");
  EXPECT_TRUE(Ends(Run(), 2, {"build options could name other files"}));
  Forge("kernel.cl", "kernel", "%: /* # */ inc\\\nlude \"../outside\"\nkernel");
  EXPECT_TRUE(Ends(Run(), 2, {"kernel.cl includes other files"}));
  Forge("capture.json", "\"memory\": 0", "\"memory\": 1");
  EXPECT_TRUE(Ends(Run(), 2, {"names a memory that is not there"}));
  Forge("capture.json", "\"count\": 1", "\"count\": 2");
  EXPECT_TRUE(Ends(Run(), 2, {"a field does not fit"}));
}

}  // namespace
}  // namespace clsan::testing
