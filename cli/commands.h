// The commands of clsan: the source of --help, the manual page and shell completion.
#ifndef CLSAN_CLI_COMMANDS_H_
#define CLSAN_CLI_COMMANDS_H_

#include "absl/strings/string_view.h"
#include "report/options.h"

namespace clsan {

struct CommandInfo {
  absl::string_view name;
  absl::string_view operand;  // Empty if it takes none.
  int option_users;           // It has the flags of these Option::Users.
  absl::string_view summary;
  absl::string_view operand_help;
};

inline constexpr absl::string_view kTagline = "find the hazards in an OpenCL program as it runs";

inline constexpr CommandInfo kCommands[] = {
    {"run", "PROGRAM", Option::kLayer | Option::kRun, "Run a program and its children under clsan",
     "The program and its arguments, best after --"},
    {"report", "PATH", Option::kReport, "Review the journals of a run, be it over, crashed or hung",
     "A journal, or a directory of them; without it, the latest run"},
    {"replay", "CAPTURE", Option::kReplay, "Run a captured launch again, and compare its results",
     "A folder that --capture made"},
    {"explain", "RULE", 0, "Say what a rule means", "Without it, all rules are listed"},
    {"doctor", "", 0, "Show the loader and the devices, and try clsan on planted bugs"},
};

}  // namespace clsan

#endif  // CLSAN_CLI_COMMANDS_H_
