// Reads a journal, in whatever state it is: being written, cut short, damaged or from the future.
#ifndef CLSAN_REPORT_JOURNAL_READER_H_
#define CLSAN_REPORT_JOURNAL_READER_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "report/journal_entry.h"
#include "report/journal_format.h"

namespace clsan {

struct Journal {
  std::string path;
  std::vector<std::string> problems;  // Why it may be incomplete.

  // Zero where the file lacks it. Its contents are unchecked: any index may be out of range.
  std::unique_ptr<journal::FixedPart> fixed = std::make_unique<journal::FixedPart>();

  journal::Process process;
  std::map<uint32_t, journal::Module> modules;
  std::map<StackId, std::vector<journal::Address>> stacks;
  std::map<StackId, std::vector<Frame>> frames;
  std::map<uint32_t, std::string> functions;
  std::vector<journal::LoggedFinding> findings;
  std::vector<journal::Gap> gaps;

  uint64_t Tally(uint32_t index) const;
};

// These return what can be read, and say in `problems` what could not.
Journal ParseJournal(absl::string_view bytes);
Journal ReadJournal(const std::string& path);

// Cheap enough to poll. All zero if there is no header yet.
journal::Header ReadJournalHeader(const std::string& path);

}  // namespace clsan

#endif  // CLSAN_REPORT_JOURNAL_READER_H_
