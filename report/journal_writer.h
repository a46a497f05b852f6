// Writes the journal of this process.
#ifndef CLSAN_REPORT_JOURNAL_WRITER_H_
#define CLSAN_REPORT_JOURNAL_WRITER_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "report/journal_entry.h"
#include "report/journal_format.h"

namespace clsan {

// Disk space is reserved before it is used, so a full disk stops the log's growth and nothing else.
// No file descriptor is kept, because programs close descriptors that they do not know.
// Not thread-safe.
class JournalWriter {
 public:
  // Entries of the first priority may fill a third of the log, and of the second two thirds.
  enum class Priority : uint8_t { kBackground = 1, kUseful, kVital };

  // Starts a journal in a new file of `directory`. If that fails, status() says why, and the
  // journal is in memory only.
  explicit JournalWriter(const absl::StatusOr<std::string>& directory);
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;
  ~JournalWriter();

  const absl::Status& status() const { return status_; }
  const std::string& path() const { return path_; }
  journal::FixedPart& fixed() { return *fixed_; }
  absl::string_view bytes() const;

  // False if there is no room.
  bool Append(const journal::Entry& entry, Priority priority);

  // Gives back the disk space that was reserved ahead.
  void Trim();

  // Logs the stack and its modules, unless they are in the log already.
  void AppendStack(StackId stack, Priority priority);

  // The calls of a stack of this process, which index modules().
  std::vector<journal::Address> Locate(StackId stack);
  const std::vector<journal::Module>& modules() const { return modules_; }

 private:
  struct Segment {
    uintptr_t begin, end, load_address;
    uint32_t module;
  };

  absl::Status MapFile();
  bool Reserve(size_t size);
  uint32_t ScriptModule(const Script& script);
  std::optional<Segment> FindSegment(uintptr_t address);

  std::string path_;
  absl::Status status_;
  journal::FixedPart* fixed_;
  size_t reserved_ = 0;
  std::vector<journal::Module> modules_;
  std::map<std::pair<std::string, std::string>, uint32_t> scripts_;  // Their modules.
  std::vector<Segment> segments_;
  std::vector<bool> logged_stacks_;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_JOURNAL_WRITER_H_
