// Prints a part of the manual that is made from the tables of commands, options and rules.
//
//   manual options.md | rules.md | clsan.1 | completion.bash
#include <iostream>
#include <map>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "cli/commands.h"
#include "report/catalogue.h"
#include "report/options.h"
#include "report/version.h"

namespace clsan {
namespace {

constexpr std::pair<absl::string_view, absl::string_view> kExitStatuses[] = {
    {"The program's", "If that is not 0. A signal gives 128 plus its number"},
    {"124", "The program ran into the timeout"},
    {"66", "There are findings at or above --fail-on"},
    {"67", "No OpenCL call was seen, or a process left a journal with nothing readable in it"},
    {"2", "clsan could not follow its options, or write a report"},
    {"126, 127", "The program could not be started, or was not found"},
    {"0", "None of these"},
};

std::string Usage(const Option& option) {
  return absl::StrCat(option.Flag(), option.value.empty() ? "" : " ", option.value);
}

std::string TakenBy(const Option& option) {
  std::string commands;
  for (const CommandInfo& command : kCommands) {
    if ((command.option_users & option.users) == 0) continue;
    absl::StrAppend(&commands, commands.empty() ? "" : ", ", command.name);
  }
  return commands + ((option.users & Option::kLayer) != 0 ? ", layer" : "");
}

std::string OptionsPage() {
  std::string page = R"(# Options

<!-- Made from report/options.cc by ./dev docs. -->

Each option is a flag, and a key of the `CLSAN_OPTIONS` variable: `--log-dir logs` is `log_dir=logs`,
and `--notes` is `notes=1`. Flags win over the variable. The options marked "layer" also work without
the `clsan` command:

```sh
clsan run --level host --log-dir logs -- ./app
CLSAN_OPTIONS=level=host:log_dir=logs OPENCL_LAYERS=PREFIX/lib/libclsan.so ./app
```

A colon separates options only where `key=` follows it; put a value that holds such text in quotes.
`clsan` refuses a bad option. The layer names it on stderr and goes on without it.

| Flag | Taken by | Meaning |
|---|---|---|
)";
  for (const Option& option : AllOptions()) {
    absl::StrAppend(&page, "| `", absl::StrReplaceAll(Usage(option), {{"|", "\\|"}}), "` | ",
                    TakenBy(option), " | ", option.Help(), " |\n");
  }
  page +=
      "\n## Exit status\n\nThe first row that applies. `clsan report` gives 66, 67, 2 or 0.\n\n";
  page += "| Status | When |\n|---|---|\n";
  for (const auto& [status, when] : kExitStatuses) {
    absl::StrAppend(&page, "| ", status, " | ", when, " |\n");
  }
  return page;
}

std::string RulesPage() {
  std::string page = R"(# Rules

<!-- Made from report/catalogue.cc by ./dev docs. -->

`clsan explain RULE` prints the same text. A finding's severity says how certain it is: an **error** is
proven, a **warning** is likely or is a leak, and a **note** works on real drivers though the
specification does not promise it. Notes are counted, and printed with `--notes`.

| Group | Rule | Condition |
|---|---|---|
)";
  for (const RuleInfo& rule : AllRules()) {
    absl::StrAppendFormat(&page, "| %1$s | [`%2$s`](#%2$s) | %3$s |\n", rule.group, rule.name,
                          rule.summary);
  }
  for (const RuleInfo& rule : AllRules()) {
    absl::StrAppendFormat(&page, "\n## %s\n\n%s\n\n```c\n%s\n```\n\n**Fix:** %s\n", rule.name,
                          rule.meaning, rule.example, rule.fix);
  }
  return page;
}

std::string ManPage() {
  std::string page = absl::StrCat(".TH CLSAN 1 \"\" \"clsan ", kVersion, "\"\n.SH NAME\nclsan \\- ",
                                  kTagline, "\n.SH COMMANDS\n");
  const auto item = [&](absl::string_view term, absl::string_view text) {
    const auto roff = [](absl::string_view words) {
      return absl::StrReplaceAll(words, {{"-", "\\-"}, {"\\", "\\e"}});
    };
    absl::StrAppend(&page, ".TP\n\\fB", roff(term), "\\fR\n\\&", roff(text), "\n");
  };
  for (const CommandInfo& command : kCommands) {
    item(absl::StrCat("clsan ", command.name, command.option_users != 0 ? " [OPTIONS] " : " ",
                      command.operand),
         absl::StrCat(command.summary, ". ", command.operand, command.operand.empty() ? "" : ": ",
                      command.operand_help));
  }
  page += ".SH OPTIONS\n";
  for (const Option& option : AllOptions()) {
    item(Usage(option), absl::StrCat(option.Help(), " [", TakenBy(option), "]"));
  }
  page += ".SH RULES\n";
  for (const RuleInfo& rule : AllRules()) item(rule.name, rule.summary);
  page += ".SH EXIT STATUS\n";
  for (const auto& [status, when] : kExitStatuses) item(status, when);
  page += ".SH ENVIRONMENT\n";
  item(kOptionsVariable, "Options as key=value pairs, such as level=host:log_dir=logs");
  item("OPENCL_LAYERS", "Name PREFIX/lib/libclsan.so here to check a program without clsan run");
  item("TMPDIR", "Without --log-dir, journals go to TMPDIR/clsan-UID");
  item("NO_COLOR", "Turns colour off");
  return page + ".SH SEE ALSO\nThe pages in PREFIX/share/doc/clsan.\n";
}

std::string BashCompletion() {
  std::string values;
  for (const Option& option : AllOptions()) {
    if (option.value.empty()) continue;
    const std::string choices = absl::StrReplaceAll(option.value, {{"|", " "}});
    absl::StrAppendFormat(&values, "    %s) words='%s' ;;\n", option.Flag(),
                          absl::StrContains(option.value, '|') ? choices : "");
  }
  std::string names;
  std::string flags;
  for (const CommandInfo& command : kCommands) {
    absl::StrAppend(&names, " ", command.name);
    absl::StrAppend(&flags, "        ", command.name, ":-*) words='--help");
    for (const Option& option : AllOptions()) {
      if ((command.option_users & option.users) != 0) absl::StrAppend(&flags, " ", option.Flag());
    }
    flags += "' ;;\n";
  }
  std::string rules;
  for (const RuleInfo& rule : AllRules()) absl::StrAppend(&rules, " ", rule.name);
  return absl::StrFormat(R"(# Bash completion for clsan. Where it offers nothing, Bash offers files.
_clsan() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
  COMPREPLY=()
  if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
    [[ $previous != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return 0
  fi
  case $previous in
%s    *)
      case ${COMP_WORDS[1]}:$word in
%s        explain:*) words='%s' ;;
      esac
      ;;
  esac
  ((COMP_CWORD > 1)) || words='--help --version%s'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _clsan clsan
)",
                         values, flags, rules, names);
}

}  // namespace
}  // namespace clsan

int main(int argc, char** argv) {
  const std::map<std::string, std::string (*)()> parts = {
      {"options.md", clsan::OptionsPage},
      {"rules.md", clsan::RulesPage},
      {"clsan.1", clsan::ManPage},
      {"completion.bash", clsan::BashCompletion}};
  if (argc != 2 || !parts.contains(argv[1])) {
    std::cerr << "usage: manual options.md|rules.md|clsan.1|completion.bash\n";
    return 2;
  }
  std::cout << parts.at(argv[1])();
  return 0;
}
