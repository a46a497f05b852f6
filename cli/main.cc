// The clsan command: reads the command line and starts one of the commands.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/doctor.h"
#include "cli/explain.h"
#include "cli/outputs.h"
#include "cli/replay.h"
#include "cli/report.h"
#include "cli/run.h"
#include "report/options.h"
#include "report/spelling.h"
#include "report/version.h"

namespace clsan {
namespace {

void AddFlags(CLI::App& command, int users, Options& options) {
  for (const Option& option : AllOptions()) {
    if ((option.users & users) == 0) continue;
    const auto set = [&option, &options](const CLI::results_t& values) {
      const absl::Status status = option.Set(values.back(), options);
      if (!status.ok()) throw CLI::ValidationError(std::string(status.message()));
      return true;
    };
    CLI::Option* flag = command.add_option(option.Flag(), set, option.Help())->take_last();
    flag->type_name(std::string(option.value));
    if (option.value.empty()) flag->expected(0);
  }
}

// The arguments before the program's. CLI11 must not see those: it would take "[a,b]" apart.
int CountOwnArguments(int argc, char** argv) {
  if (argc < 2 || argv[1] != absl::string_view("run")) return argc;
  int next = 2;
  while (next < argc && argv[next][0] == '-' && argv[next] != absl::string_view("--")) {
    next += 1 + std::ranges::any_of(AllOptions(), [&](const Option& option) {
              return !option.value.empty() && option.Flag() == argv[next];
            });
  }
  return std::min(next, argc);
}

// Names the first argument that `app` or its chosen command did not understand.
absl::Status FindUnknownArgument(const CLI::App& app) {
  const std::vector<std::string> unknown = app.remaining();
  const auto first = std::ranges::find_if(unknown, [](auto& word) { return word != "--"; });
  if (first == unknown.end()) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    return chosen.empty() ? absl::OkStatus() : FindUnknownArgument(*chosen[0]);
  }
  std::vector<std::string> known;
  if (absl::StartsWith(*first, "-")) {
    for (const CLI::Option* flag : app.get_options()) {
      for (const std::string& name : flag->get_lnames()) known.push_back("--" + name);
    }
    return UnknownName("flag", first->substr(0, first->find('=')), known);
  }
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  if (known.empty()) return absl::InvalidArgumentError("unexpected argument '" + *first + "'");
  return UnknownName("command", *first, known);
}

int Main(int argc, char** argv) {
  Options options;
  const std::vector<absl::Status> problems =
      ApplyOptions(absl::NullSafeStringView(getenv(kOptionsVariable)), options);

  CLI::App app(absl::StrCat("clsan: ", kTagline), "clsan");
  app.allow_extras()->require_subcommand(0, 1);
  app.set_version_flag("--version", absl::StrCat("clsan ", kVersion));
  std::string operand;
  for (const CommandInfo& info : kCommands) {
    CLI::App* command = app.add_subcommand(std::string(info.name), std::string(info.summary));
    AddFlags(*command, info.option_users, options);
    if (info.operand.empty()) continue;
    command->add_option(std::string(info.operand), operand, std::string(info.operand_help))
        ->type_name("");
  }

  const int own = CountOwnArguments(argc, argv);
  try {
    app.parse(own, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::Error& error) {
    return Fail(absl::InvalidArgumentError(error.what()));
  }
  if (const absl::Status status = FindUnknownArgument(app); !status.ok()) return Fail(status);
  if (app.got_subcommand("explain")) return Explain(operand);
  if (!problems.empty()) {
    return Fail(absl::InvalidArgumentError(
        absl::StrCat(kOptionsVariable, ": ", problems.front().message())));
  }
  if (app.got_subcommand("report")) return Report(operand, options);
  if (app.got_subcommand("replay")) return Replay(operand, options);
  if (app.got_subcommand("doctor")) return Doctor();
  if (app.got_subcommand("run")) {
    const int first = own + (own < argc && argv[own] == absl::string_view("--"));
    if (first == argc) return Fail(absl::InvalidArgumentError("run: name a program to run"));
    return Run({argv + first, argv + argc}, options);
  }
  std::cerr << app.help();
  return kExitUsage;
}

}  // namespace
}  // namespace clsan

int main(int argc, char** argv) { return clsan::Main(argc, argv); }
