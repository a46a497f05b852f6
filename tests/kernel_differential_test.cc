// Compares clsan's verdicts on random kernels with the generator's own, and with Oclgrind's.
// For other kernels, give Bazel --test_env=SEED=7 --test_env=KERNELS=150.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tests/harness.h"
#include "tests/kernel_generator.h"

namespace clsan::testing {
namespace {

int Setting(const char* name, int usual) {
  const char* text = std::getenv(name);
  int value = 0;
  return text != nullptr && absl::SimpleAtoi(text, &value) ? value : usual;
}

class Differential : public ::testing::Test {
 protected:
  Differential() {
    std::mt19937 random(Setting("SEED", 1));
    std::ofstream file(path_);
    file << kGeneratedPreamble;
    for (int i = 0; i < Setting("KERNELS", 40); ++i) {
      const std::string name = absl::StrCat("k", i);
      file << (kernels_[name] = GenerateKernel(name, /*mutate=*/i % 4 != 0, random)).source;
    }
  }

  const std::string path_ = ScratchPath("generated.cl");
  const std::vector<std::string> command_ = {PathOf("testapps/kernels/run_kernels"), path_,
                                             "-cl-opt-disable", "64"};
  std::map<std::string, GeneratedKernel> kernels_;
};

TEST_F(Differential, GeneratorCoversEveryRule) {
  std::map<std::string, int> counts;
  for (const auto& [name, kernel] : kernels_) {
    counts["none"] += kernel.faults.empty() ? 1 : 0;
    for (const std::string& fault : kernel.faults) ++counts[fault];
  }
  std::cout << ::testing::PrintToString(counts) << "\n";
  EXPECT_EQ(counts.size(), 6);
  EXPECT_GE(counts["none"], kernels_.size() / 4);
}

TEST_F(Differential, ClsanAgreesWithTheGenerator) {
  Invocation invocation = {command_};
  invocation.command[2] = "";
  const Checked run = Check(invocation);
  ASSERT_EQ(run.coverage.at("launches_checked"), kernels_.size()) << run.err;
  for (const auto& [name, kernel] : kernels_) {
    std::set<std::string> found;
    for (const ReportedFinding& finding : run.findings) {
      if (finding.severity == "note") continue;
      if (absl::StartsWith(finding.sites.back().detail, "kernel " + name + " "))
        found.insert(finding.rule);
    }
    // One fault can show as several, of which clsan reports the cause.
    EXPECT_EQ(found.empty(), kernel.faults.empty()) << kernel.source;
    EXPECT_THAT(found, ::testing::IsSubsetOf(kernel.faults)) << kernel.source;
  }
}

TEST_F(Differential, OclgrindAgreesWithTheGenerator) {
  Invocation invocation = {
      {"oclgrind", "--data-races", "--uninitialized", "--max-errors", "100000000"}};
  invocation.command.insert(invocation.command.end(), command_.begin(), command_.end());
  const Outcome run = Execute(invocation);
  ASSERT_EQ(run.status, 0) << run.err;
  for (const auto& [name, kernel] : kernels_) {
    // Oclgrind reports a value that was never set only once it is used in certain ways.
    if (kernel.faults == std::set<std::string>{"kernel-uninit"}) continue;
    const bool flagged = absl::StrContains(run.err, "Kernel: " + name + "\n");
    EXPECT_EQ(flagged, !kernel.faults.empty()) << kernel.source;
  }
}

}  // namespace
}  // namespace clsan::testing
