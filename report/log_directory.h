// Where journals are kept, and the file operations that reports share.
#ifndef CLSAN_REPORT_LOG_DIRECTORY_H_
#define CLSAN_REPORT_LOG_DIRECTORY_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace clsan {

// Creates `requested` and returns its absolute path. If that is empty, the default directory:
// $TMPDIR/clsan-UID, which only this user can enter, and which keeps only the latest runs.
absl::StatusOr<std::string> PrepareLogDirectory(const std::string& requested);

// The same, and then a new folder in it, so that runs which share a log directory judge only
// themselves.
absl::StatusOr<std::string> MakeRunDirectory(const std::string& requested);

// A name for this process's journal, or for the folder of a run's journals. Names sort by time.
std::string NewLogName();

// The newest journal or folder of journals in the default directory.
absl::StatusOr<std::string> LatestRun();

// `path` itself if it is a file; else the journals anywhere below it, oldest first.
std::vector<std::string> FindJournals(const std::string& path);

std::string HostName();

// Whether this machine's process `pid` is alive and has the journal at `path` mapped.
bool IsWriting(int pid, const std::string& path);

std::string AbsolutePath(const std::string& path);

// "cannot VERB PATH: REASON".
absl::Status FileError(absl::string_view verb, absl::string_view path, int error);

// The first `limit` bytes of a regular file.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit);

}  // namespace clsan

#endif  // CLSAN_REPORT_LOG_DIRECTORY_H_
