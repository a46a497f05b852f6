// Runs programs under clsan as a user would, and reads what it reports.
#ifndef CLSAN_TESTS_HARNESS_H_
#define CLSAN_TESTS_HARNESS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace clsan::testing {

inline constexpr int kExitSkip = 77;

// Absolute paths in the built tree.
std::string PathOf(const std::string& relative);
inline std::string Clsan() { return PathOf("bin/clsan"); }
inline std::string LayerLibrary() { return PathOf("lib/libclsan.so"); }

// A new path in this test's scratch folder.
std::string ScratchPath(const std::string& name);

std::string ReadFile(const std::string& path);

struct Invocation {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;  // Added to the test's own.
  std::string stop_on;  // Once this appears on stderr, the command gets SIGTERM.
};

struct Outcome {
  int status = 0;  // 128 + the signal, if one ended it.
  std::string out;
  std::string err;
};

// Runs with two PoCL devices, and with all caches and logs in the scratch folder.
Outcome Execute(const Invocation& invocation);

struct ReportedFrame {
  std::string file;
  int line = 0;
  std::string function;
  std::string text;
};

struct ReportedSite : ReportedFrame {
  std::string detail;
  std::vector<ReportedFrame> frames;
};

struct ReportedFinding {
  std::string rule;
  std::string severity;
  std::string message;
  uint64_t count = 0;
  std::vector<ReportedSite> sites;
};

struct Checked : Outcome {
  std::vector<ReportedFinding> findings;     // Notes included.
  std::map<std::string, uint64_t> coverage;  // Its counters.
  std::vector<std::string> unchecked;        // "what: why".

  // The errors and warnings, each as "severity rule".
  std::vector<std::string> Hazards() const;
};

// Runs the invocation under `clsan run` with these flags. Fails the test if the layer saw no call.
Checked Check(Invocation invocation, const std::vector<std::string>& flags = {});

}  // namespace clsan::testing

#endif  // CLSAN_TESTS_HARNESS_H_
