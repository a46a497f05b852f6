// The entries of a journal's log, and their form as lines of JSON.
#ifndef CLSAN_REPORT_JOURNAL_ENTRY_H_
#define CLSAN_REPORT_JOURNAL_ENTRY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"
#include "report/finding.h"

namespace clsan::journal {

struct Process {
  std::string host;
  int pid = 0;
  int rank = -1;  // In an MPI job.
  std::string program;
};

// An executable or a shared library.
struct Module {
  uint32_t id = 0;
  std::string path;
  std::string build_id;
  std::string function;  // Only for a script, whose offsets are line numbers.
};

// An instruction, at the address that its module's ELF file gives it.
struct Address {
  uint32_t module = 0;
  uint64_t offset = 0;
};

struct Stack {
  StackId id = StackId::kNone;
  std::vector<Address> calls;
};

// A stack as its own process symbolised it, which makes it readable without the binaries.
struct Frames {
  StackId id = StackId::kNone;
  std::vector<Frame> frames;
};

// The name of a function of OpenCL.
struct Function {
  uint32_t id = 0;
  std::string name;
};

// Its count is in the fixed part, at index `tally`.
struct LoggedFinding {
  uint32_t tally = 0;
  bool if_killed = false;
  Finding finding;
};

// Something that went unchecked.
struct Gap {
  uint32_t tally = 0;
  std::string what;
  std::string why;
};

using Entry = std::variant<Process, Module, Stack, Frames, Function, LoggedFinding, Gap>;

// One line, with its newline.
std::string Encode(const Entry& entry);

// Nothing if the line is damaged or of an unknown kind.
std::optional<Entry> Decode(absl::string_view line);

}  // namespace clsan::journal

#endif  // CLSAN_REPORT_JOURNAL_ENTRY_H_
