// For tests that use clsan from a shell, as its manual does.
#ifndef CLSAN_TESTS_SHELL_H_
#define CLSAN_TESTS_SHELL_H_

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/harness.h"

namespace clsan::testing {

// Gives each test a folder of its own, which is also its TMPDIR.
class ShellTest : public ::testing::Test {
 protected:
  ShellTest() { std::filesystem::create_directories(folder_); }

  // Runs a Bash script in that folder. It has clsan on its PATH, and these variables:
  //   ROOT     the built tree
  //   LAYER    libclsan.so
  //   PROGRAM  gets one `bad-unmap` error as `$PROGRAM buggy`, and nothing as `$PROGRAM fixed`
  //   ENDINGS  testapps/endings/endings
  Outcome Shell(const std::string& script, const std::string& stop_on = "") const {
    const std::string start =
        "cd \"$TMPDIR\" || exit; PATH=$ROOT/bin:$PATH; ln -sfn \"$ROOT/testapps\" .\n";
    return Execute({.command = {"bash", "-c", start + script},
                    .environment = {{"TMPDIR", folder_},
                                    {"ROOT", PathOf(".")},
                                    {"LAYER", LayerLibrary()},
                                    {"PROGRAM", PathOf("testapps/cases/unmap_of_host_copy")},
                                    {"ENDINGS", PathOf("testapps/endings/endings")}},
                    .stop_on = stop_on});
  }

  std::string File(const std::string& name) const { return ReadFile(folder_ + "/" + name); }

  const std::string folder_ = ScratchPath("shell");
};

// Whether it has this exit status, and each of these pieces of text on its stdout or stderr.
inline ::testing::AssertionResult Ends(const Outcome& outcome, int status,
                                       const std::vector<std::string>& texts = {}) {
  const std::string output = outcome.out + outcome.err;
  if (outcome.status != status) {
    return ::testing::AssertionFailure() << "status " << outcome.status << "\n" << output;
  }
  for (const std::string& text : texts) {
    if (output.find(text) != output.npos) continue;
    return ::testing::AssertionFailure() << "no '" << text << "' in\n" << output;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace clsan::testing

#endif  // CLSAN_TESTS_SHELL_H_
