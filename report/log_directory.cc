#include "report/log_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "report/journal_format.h"
#include "support/directory.h"

namespace clsan {
namespace {

namespace fs = std::filesystem;

constexpr size_t kRunsKept = 20;

absl::StatusOr<std::string> DefaultDirectory() {
  const char* temporary = getenv("TMPDIR");
  if (temporary == nullptr || *temporary == '\0') temporary = "/tmp";
  std::string path = AbsolutePath(absl::StrCat(temporary, "/clsan-", geteuid()));
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) return FileError("create", path, errno);
  struct stat info{};
  if (lstat(path.c_str(), &info) != 0 || !S_ISDIR(info.st_mode) || info.st_uid != geteuid() ||
      (info.st_mode & 077) != 0) {
    return absl::PermissionDeniedError(path + " is not a directory private to this user");
  }
  return path;
}

// The process that a NewLogName() belongs to, or 0 for any other name.
int Owner(const fs::path& path) {
  const std::string name = path.extension() == journal::kExtension ? path.stem() : path.filename();
  int pid = 0;
  const bool is_log = name.size() > 22 && name[8] == 'T' &&
                      absl::SimpleAtoi(name.substr(name.rfind('-') + 1), &pid);
  return is_log ? pid : 0;
}

// Oldest first.
std::vector<std::string> Runs(const std::string& directory) {
  std::vector<std::string> runs;
  for (const std::string& name : NamesIn(directory)) {
    if (Owner(name) != 0) runs.push_back(absl::StrCat(directory, "/", name));
  }
  std::sort(runs.begin(), runs.end());
  return runs;
}

// The lock speaks for a run in another PID namespace, as in a test sandbox.
bool IsInUse(const std::string& run) {
  const int file = open(run.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const bool is_locked = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  return is_locked || kill(Owner(run), 0) == 0;
}

void Prune(const std::string& directory) {
  const std::vector<std::string> runs = Runs(directory);
  for (size_t i = 0; i + kRunsKept < runs.size(); ++i) {
    std::error_code error;
    if (!IsInUse(runs[i])) fs::remove_all(runs[i], error);
  }
}

}  // namespace

absl::StatusOr<std::string> PrepareLogDirectory(const std::string& requested) {
  if (requested.empty()) {
    absl::StatusOr<std::string> directory = DefaultDirectory();
    if (directory.ok()) Prune(*directory);
    return directory;
  }
  std::error_code error;
  fs::create_directories(requested, error);
  if (error) return FileError("create", requested, error.value());
  return AbsolutePath(requested);
}

absl::StatusOr<std::string> MakeRunDirectory(const std::string& requested) {
  const absl::StatusOr<std::string> parent = PrepareLogDirectory(requested);
  if (!parent.ok()) return parent.status();
  std::string directory = *parent + "/" + NewLogName();
  if (mkdir(directory.c_str(), 0700) != 0) return FileError("create", directory, errno);
  flock(open(directory.c_str(), O_RDONLY | O_CLOEXEC), LOCK_SH);  // Until this process ends.
  return directory;
}

std::string NewLogName() {
  return absl::StrCat(absl::FormatTime("%Y%m%d%ET%H%M%E6S-", absl::Now(), absl::UTCTimeZone()),
                      HostName(), "-", getpid());
}

absl::StatusOr<std::string> LatestRun() {
  const absl::StatusOr<std::string> directory = DefaultDirectory();
  if (!directory.ok()) return directory.status();
  const std::vector<std::string> runs = Runs(*directory);
  if (!runs.empty()) return runs.back();
  return absl::NotFoundError(absl::StrCat("no run has left a journal in ", *directory,
                                          "; clean runs leave one only with --log-dir"));
}

std::vector<std::string> FindJournals(const std::string& path) {
  std::error_code error;
  if (fs::is_regular_file(path, error)) return {path};
  std::vector<std::string> journals;
  fs::recursive_directory_iterator next(path, fs::directory_options::skip_permission_denied, error);
  for (; next != fs::recursive_directory_iterator(); next.increment(error)) {
    if (next->path().extension() == journal::kExtension && !next->is_directory(error)) {
      journals.push_back(next->path());
    }
  }
  std::sort(journals.begin(), journals.end());
  return journals;
}

std::string HostName() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

bool IsWriting(int pid, const std::string& path) {
  const std::string name = fs::path(path).filename();
  std::ifstream maps(absl::StrCat("/proc/", pid, "/maps"));
  for (std::string line; std::getline(maps, line);) {
    if (absl::EndsWith(line, name)) return true;
  }
  return false;
}

std::string AbsolutePath(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  return error ? path : absolute.string();
}

absl::Status FileError(absl::string_view verb, absl::string_view path, int error) {
  return absl::UnavailableError(absl::StrCat("cannot ", verb, " ", path, ": ", strerror(error)));
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit) {
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  if (error) return FileError("read", path, error.value());
  std::ifstream file(path, std::ios::binary);
  if (!file) return FileError("read", path, errno);
  std::string bytes(std::min(size, limit), '\0');
  bytes.resize(file.read(bytes.data(), bytes.size()).gcount());
  return bytes;
}

}  // namespace clsan
