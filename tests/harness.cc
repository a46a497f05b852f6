#include "tests/harness.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace clsan::testing {
namespace {

using Json = nlohmann::json;

ReportedFrame ReadFrame(const Json& json) {
  return {json.at("file"), json.at("line"), json.at("function"), json.at("text")};
}

ReportedFinding ReadFinding(const Json& json) {
  ReportedFinding finding{json.at("rule"), json.at("severity"), json.at("message"),
                          json.at("count")};
  for (const Json& site : json.at("sites")) {
    finding.sites.push_back({ReadFrame(site), site.at("detail")});
    for (const Json& frame : site.at("frames"))
      finding.sites.back().frames.push_back(ReadFrame(frame));
  }
  return finding;
}

[[noreturn]] void Become(const Invocation& invocation, const std::string& out, int err) {
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(open(out.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  setenv("POCL_DEVICES", "pthread pthread", /*replace=*/0);
  setenv("XDG_CACHE_HOME", (::testing::TempDir() + "/cache").c_str(), /*replace=*/0);
  setenv("XDG_STATE_HOME", (::testing::TempDir() + "/state").c_str(), /*replace=*/1);
  for (const auto& [name, value] : invocation.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> argv;
  argv.reserve(invocation.command.size() + 1);
  for (const std::string& word : invocation.command)
    argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  execvp(argv[0], argv.data());
  perror(argv[0]);
  _exit(127);
}

}  // namespace

std::string PathOf(const std::string& relative) { return std::filesystem::absolute(relative); }

std::string ScratchPath(const std::string& name) {
  static int count = 0;
  return std::filesystem::path(::testing::TempDir()) /
         (std::to_string(getpid()) + "-" + std::to_string(++count) + "-" + name);
}

std::string ReadFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

Outcome Execute(const Invocation& invocation) {
  const std::string out = ScratchPath("stdout");
  int err[2];
  EXPECT_EQ(pipe2(err, O_CLOEXEC), 0);
  const pid_t child = fork();
  if (child == 0) Become(invocation, out, err[1]);
  close(err[1]);

  Outcome outcome;
  bool stopping = invocation.stop_on.empty();
  char chunk[4096];
  for (ssize_t size; (size = read(err[0], chunk, sizeof chunk)) > 0;) {
    outcome.err.append(chunk, size);
    if (!stopping && outcome.err.find(invocation.stop_on) != std::string::npos) {
      stopping = kill(child, SIGTERM) == 0;
    }
  }
  close(err[0]);
  int status = 0;
  waitpid(child, &status, 0);
  outcome.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  outcome.out = ReadFile(out);
  return outcome;
}

std::vector<std::string> Checked::Hazards() const {
  std::vector<std::string> hazards;
  for (const ReportedFinding& finding : findings) {
    if (finding.severity != "note") hazards.push_back(finding.severity + " " + finding.rule);
  }
  return hazards;
}

Checked Check(Invocation invocation, const std::vector<std::string>& flags) {
  const std::string report = ScratchPath("report.json");
  std::vector<std::string> command = {Clsan(), "run", "--json", report, "--timeout", "120"};
  command.insert(command.end(), flags.begin(), flags.end());
  command.emplace_back("--");
  invocation.command.insert(invocation.command.begin(), command.begin(), command.end());

  Checked checked{Execute(invocation)};
  const Json json = Json::parse(ReadFile(report));
  for (const Json& finding : json.at("findings")) checked.findings.push_back(ReadFinding(finding));
  for (const auto& [name, value] : json.at("coverage").items()) {
    if (value.is_number()) checked.coverage[name] = value;
  }
  for (const Json& gap : json.at("coverage").at("unchecked")) {
    checked.unchecked.push_back(gap.at("what").get<std::string>() + ": " +
                                gap.at("why").get<std::string>());
  }
  EXPECT_GT(checked.coverage["calls"], 0) << "the layer was not loaded\n" << checked.err;
  return checked;
}

}  // namespace clsan::testing
