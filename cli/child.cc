#include "cli/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "absl/strings/numbers.h"
#include "report/log_directory.h"

namespace clsan {
namespace {

using Clock = std::chrono::steady_clock;

constexpr timespec kPollInterval = {.tv_nsec = 50'000'000};

// The living children of this process.
std::vector<int> Children() {
  std::vector<int> children;
  std::error_code error;
  for (std::filesystem::directory_iterator next("/proc", error), end; next != end;
       next.increment(error)) {
    int pid = 0;
    if (!absl::SimpleAtoi(next->path().filename().string(), &pid)) continue;
    std::string line;
    std::getline(std::ifstream(next->path() / "stat"), line);
    char state = 0;
    int parent = 0;
    std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
    if (parent == getpid()) children.push_back(pid);
  }
  return children;
}

// Orphans become children of this process, so killing children until none is left kills all
// descendants. One that is stuck inside a driver may never die, and is not waited for long.
void KillDescendants() {
  const auto deadline = Clock::now() + std::chrono::seconds(5);
  for (std::vector<int> children; !(children = Children()).empty() && Clock::now() < deadline;) {
    for (int child : children) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
  }
}

// Holds back the signals that RunChild() handles, for as long as it lives.
class HeldSignals {
 public:
  HeldSignals() : old_child_handler_(signal(SIGCHLD, SIG_DFL)) {
    sigemptyset(&held_);
    for (int number :
         {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGPIPE}) {
      sigaddset(&held_, number);
    }
    sigprocmask(SIG_BLOCK, &held_, &old_mask_);
  }

  ~HeldSignals() {
    const timespec no_wait{};
    while (sigtimedwait(&held_, nullptr, &no_wait) > 0) continue;
    Restore();
  }

  void Restore() const {
    signal(SIGCHLD, old_child_handler_);
    sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
  }

  // Waits a moment. The terminal signals the whole group, so only other senders' are passed on.
  void ForwardTo(int child) const {
    siginfo_t info{};
    const int number = sigtimedwait(&held_, &info, &kPollInterval);
    if (number <= 0 || number == SIGCHLD || number == SIGPIPE) return;
    if (info.si_code != SI_KERNEL && info.si_pid != child) kill(child, number);
  }

 private:
  sighandler_t old_child_handler_;
  sigset_t held_;
  sigset_t old_mask_;
};

absl::StatusOr<int> Spawn(std::vector<std::string> command, const Environment& environment,
                          const HeldSignals& signals) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  int failure[2];
  if (pipe2(failure, O_CLOEXEC) != 0) return FileError("run", command[0], errno);
  const int child = fork();
  int error = child < 0 ? errno : 0;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals.Restore();
    for (const auto& [name, value] : environment) {
      value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
    }
    execvp(arguments[0], arguments.data());
    error = errno;
    _exit(write(failure[1], &error, sizeof error) < 0);
  }
  close(failure[1]);
  if (read(failure[0], &error, sizeof error) > 0) waitpid(child, nullptr, 0);
  close(failure[0]);
  if (error == 0) return child;
  const absl::Status status = FileError("run", command[0], error);
  return error == ENOENT ? absl::NotFoundError(status.message()) : status;
}

}  // namespace

absl::StatusOr<Ending> RunChild(const std::vector<std::string>& command,
                                const Environment& environment, double timeout,
                                absl::FunctionRef<void()> poll) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const HeldSignals signals;
  const absl::StatusOr<int> child = Spawn(command, environment, signals);
  if (!child.ok()) return child.status();
  const auto start = Clock::now();
  while (true) {
    signals.ForwardTo(*child);
    for (int ended, status; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != *child) continue;
      return WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                                 : Ending{.exit_code = WEXITSTATUS(status)};
    }
    if (timeout > 0 && Clock::now() - start > std::chrono::duration<double>(timeout)) {
      KillDescendants();
      return Ending{.timed_out = true};
    }
    poll();
  }
}

}  // namespace clsan
