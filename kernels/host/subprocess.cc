#include "kernels/host/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace clsan::kernels {
namespace {

constexpr int kTimeoutMs = 120'000;

// Returns false if the writer falls silent for too long.
bool ReadToEnd(int pipe, std::string& output) {
  while (true) {
    pollfd watched = {.fd = pipe, .events = POLLIN};
    const int ready = poll(&watched, 1, kTimeoutMs);
    if (ready == 0) return false;
    char chunk[4096];
    const ssize_t count = ready < 0 ? -1 : read(pipe, chunk, sizeof chunk);
    if (count > 0) {
      output.append(chunk, count);
    } else if (count == 0 || errno != EINTR) {
      return true;
    }
  }
}

absl::Status Failure(const std::string& program, int error) {
  return absl::UnavailableError(absl::StrCat("cannot run ", program, ": ", std::strerror(error)));
}

}  // namespace

absl::StatusOr<std::string> RunFilter(const std::string& program, const std::string& argument,
                                      const std::string& input) {
  // A file, unlike a pipe, can neither fill up nor raise SIGPIPE.
  const int request = memfd_create("clsan-request", MFD_CLOEXEC);
  int reply[2] = {-1, -1};
  const absl::Cleanup close_files = [&] {
    close(request);
    close(reply[0]);
  };
  if (pwrite(request, input.data(), input.size(), 0) != static_cast<ssize_t>(input.size()) ||
      pipe2(reply, O_CLOEXEC) != 0) {
    return Failure(program, errno);
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, request, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, reply[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // Nothing else of the environment: a preloaded library is meant for the checked program.
  const char* libraries = std::getenv("LD_LIBRARY_PATH");
  const std::string search =
      absl::StrCat("LD_LIBRARY_PATH=", libraries != nullptr ? libraries : "");
  const char* environment[] = {libraries != nullptr ? search.c_str() : nullptr, nullptr};
  const char* arguments[] = {program.c_str(), argument.c_str(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, nullptr,
                                const_cast<char**>(arguments), const_cast<char**>(environment));
  posix_spawn_file_actions_destroy(&actions);
  close(reply[1]);
  if (error != 0) return Failure(program, error);

  std::string output;
  const bool finished = ReadToEnd(reply[0], output);
  if (!finished) kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (!finished) return Failure(program, ETIMEDOUT);
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127) return Failure(program, ELIBACC);
  return output;
}

}  // namespace clsan::kernels
