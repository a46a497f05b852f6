#include "report/journal_reader.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "report/log_directory.h"
#include "report/spelling.h"

namespace clsan {
namespace {

// Leaves later versions room to grow.
constexpr size_t kMaxFileSize = 64 << 20;

struct Store {
  Journal& into;

  void operator()(journal::Process& process) { into.process = std::move(process); }
  void operator()(journal::Module& module) { into.modules[module.id] = module; }
  void operator()(journal::Stack& stack) { into.stacks[stack.id] = std::move(stack.calls); }
  void operator()(journal::Frames& stack) { into.frames[stack.id] = std::move(stack.frames); }
  void operator()(journal::Function& function) { into.functions[function.id] = function.name; }
  void operator()(journal::LoggedFinding& finding) { into.findings.push_back(std::move(finding)); }
  void operator()(journal::Gap& gap) { into.gaps.push_back(std::move(gap)); }
};

void ParseLog(absl::string_view log, Journal& journal) {
  // Beyond the last newline is unused space, or an entry that was being written.
  log = log.substr(0, log.rfind('\n') + 1);
  constexpr size_t kMaxUnreadable = 10000;
  size_t unreadable = 0;
  for (absl::string_view line : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    if (std::optional<journal::Entry> entry = journal::Decode(line)) {
      std::visit(Store{journal}, *entry);
    } else if (++unreadable == kMaxUnreadable) {
      break;
    }
  }
  if (unreadable == 0) return;
  journal.problems.push_back(absl::StrCat("skipped ", Plural(unreadable, "record"),
                                          ": damaged, or written by a newer clsan"));
}

template <typename T>
void CopyStart(absl::string_view bytes, T& into) {
  bytes.copy(reinterpret_cast<char*>(&into), sizeof into);
}

}  // namespace

uint64_t Journal::Tally(uint32_t index) const {
  return index < fixed->tallies.size() ? fixed->tallies[index] : 0;
}

Journal ParseJournal(absl::string_view bytes) {
  Journal journal;
  CopyStart(bytes, *journal.fixed);
  const journal::Header header = journal.fixed->header;
  size_t log_offset = sizeof(journal::FixedPart);
  if (bytes.empty()) {
    journal.problems.emplace_back("it is empty: its process had no disk space, or died at once");
  } else if (header.magic != journal::kMagic) {
    journal.problems.emplace_back("its header is damaged, or it is not a clsan journal");
    *journal.fixed = {};
  } else if (header.version > journal::kVersion) {
    journal.problems.push_back(absl::StrCat("it has format ", header.version,
                                            " and this clsan knows ", journal::kVersion,
                                            "; a newer clsan may show more"));
    log_offset = header.log_offset;
  } else if (bytes.size() < log_offset || bytes.size() - log_offset < header.log_size) {
    journal.problems.push_back(absl::StrCat("it is cut short, at ", Plural(bytes.size(), "byte")));
  }
  ParseLog(absl::ClippedSubstr(bytes, log_offset), journal);
  return journal;
}

Journal ReadJournal(const std::string& path) {
  const absl::StatusOr<std::string> bytes = ReadFile(path, kMaxFileSize);
  Journal journal = bytes.ok() ? ParseJournal(*bytes) : Journal();
  if (!bytes.ok()) journal.problems.emplace_back(bytes.status().message());
  journal.path = path;
  return journal;
}

journal::Header ReadJournalHeader(const std::string& path) {
  journal::Header header{};
  CopyStart(ReadFile(path, sizeof header).value_or(""), header);
  return header;
}

}  // namespace clsan
