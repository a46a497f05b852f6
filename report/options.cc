#include "report/options.h"

#include <algorithm>
#include <type_traits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "report/log_directory.h"
#include "report/spelling.h"

namespace clsan {
namespace {

std::vector<std::string> Choices(const Option& option) { return absl::StrSplit(option.value, '|'); }

template <typename T>
bool ParseValue(const Option& option, absl::string_view text, T& field) {
  T value{};
  if constexpr (std::is_same_v<T, std::string>) {
    value = std::string(text);
  } else if constexpr (std::is_same_v<T, bool>) {
    if (!absl::SimpleAtob(text, &value)) return false;
  } else if constexpr (std::is_same_v<T, std::optional<double>>) {
    if (!ParseValue(option, text, value.emplace())) return false;
  } else if constexpr (std::is_enum_v<T>) {
    const std::vector<std::string> choices = Choices(option);
    const auto choice = std::find(choices.begin(), choices.end(), absl::AsciiStrToLower(text));
    if (choice == choices.end()) return false;
    value = static_cast<T>(choice - choices.begin());
  } else {
    double number = 0;
    if (!absl::SimpleAtod(text, &number) || !(number >= 0 && number <= 1e9)) return false;
    value = static_cast<T>(number);
    if (value != number) return false;
  }
  field = std::move(value);
  return true;
}

template <typename T>
std::string PrintValue(const Option& option, const T& field) {
  if constexpr (std::is_enum_v<T>) {
    return Choices(option)[static_cast<size_t>(field)];
  } else if constexpr (std::is_same_v<T, std::optional<double>>) {
    return field ? absl::StrCat(*field) : "";
  } else {
    return absl::StrCat(field);
  }
}

template <auto kMember>
constexpr Option::Field kField = {
    [](const Option& option, absl::string_view text, Options& options) {
      return ParseValue(option, text, options.*kMember);
    },
    [](const Option& option, const Options& options) {
      return PrintValue(option, options.*kMember);
    }};

constexpr int kLayer = Option::kLayer;
constexpr int kCommands = Option::kRun | Option::kReport;

constexpr Option kOptions[] = {
    {"level", "host|bounds|full", kField<&Options::level>, kLayer,
     "How much to check: host rewrites no kernel; bounds adds in-kernel bounds and exact "
     "footprints; full adds races, barriers and uninitialised reads"},
    {"kernels", "GLOB,...", kField<&Options::kernels>, kLayer,
     "Check inside only the kernels with these names"},
    {"skip_kernels", "GLOB,...", kField<&Options::skip_kernels>, kLayer,
     "Run the kernels with these names as they are"},
    {"cache_dir", "DIR", kField<&Options::cache_dir>, kLayer,
     "Keep analysed kernels here instead of in $XDG_CACHE_HOME/clsan/kernels"},
    {"repeat", "N", kField<&Options::repeat>, kLayer | Option::kReplay,
     "Run each launch this many more times from the same inputs, and compare the results"},
    {"reference", "DEVICE", kField<&Options::reference>, kLayer,
     "Run each launch on this device too, and compare: PLATFORM:DEVICE indices, or part of a name"},
    {"tolerance", "RATIO", kField<&Options::tolerance>, kLayer | Option::kReplay,
     "How far floating-point results may differ between devices, if not by 1e-2 for half, 1e-4 "
     "for float and 1e-9 for double"},
    {"launch_limit", "N", kField<&Options::launch_limit>, kLayer,
     "Compare only this many launches of each kernel; 0 for all"},
    {"capture", "DIR", kField<&Options::capture>, kLayer,
     "Save the first failing launch of each kernel here, with its source and its data"},
    {"capture_launch", "GLOB[:N]", kField<&Options::capture_launch>, kLayer,
     "Save the first or Nth launch of these kernels, in --capture or else in clsan-captures"},
    {"device", "DEVICE", kField<&Options::device>, Option::kReplay,
     "Where to replay, if not on the device that the capture names"},
    {"log_dir", "DIR", kField<&Options::log_dir>, kLayer,
     "Keep the journals here, even of a clean run. Parallel tests and MPI ranks may share it"},
    {"suppressions", "FILE", kField<&Options::suppressions>, kLayer | kCommands,
     "Leave out the findings that this file matches"},
    {"baseline", "FILE", kField<&Options::baseline>, kLayer | kCommands,
     "A second suppression file, for the one that --write-baseline makes"},
    {"halt_on_error", "", kField<&Options::halt_on_error>, kLayer,
     "End a process at its first error, with status 66"},
    {"break_on_error", "", kField<&Options::break_on_error>, kLayer,
     "Stop in the debugger at each new error, if one is attached"},
    {"notes", "", kField<&Options::notes>, kLayer | kCommands,
     "Print notes too: what works on real drivers though the specification does not promise it"},
    {"quiet", "", kField<&Options::quiet>, kLayer | kCommands,
     "Print no findings and no summary; journals, report files and the exit status are the same"},
    {"via", "auto|layer|icd", kField<&Options::via>, Option::kRun,
     "How to attach: as a loader layer, or through the shim ICD for loaders that ignore layers"},
    {"timeout", "SECONDS", kField<&Options::timeout>, Option::kRun,
     "Kill the program and its children after this long, and exit with 124"},
    {"fail_on", "error|warning|never", kField<&Options::fail_on>, kCommands,
     "The least severe finding that makes the exit status 66"},
    {"allow_no_opencl", "", kField<&Options::allow_no_opencl>, kCommands,
     "Do not exit with 67 if no OpenCL call was seen, as for a suite with other tests in it"},
    {"json", "FILE", kField<&Options::json>, kCommands, "Write the report as JSON"},
    {"sarif", "FILE", kField<&Options::sarif>, kCommands, "Write the report as SARIF 2.1.0"},
    {"junit", "FILE", kField<&Options::junit>, kCommands, "Write the report as JUnit XML"},
    {"html", "FILE", kField<&Options::html>, kCommands, "Write the report as one web page"},
    {"write_baseline", "FILE", kField<&Options::write_baseline>, kCommands,
     "Write a suppression file for today's errors and warnings, and do not fail for them"},
    {"source_root", "DIR", kField<&Options::source_root>, kCommands,
     "What the paths in SARIF are relative to, if not the git repository"},
    {"binaries", "DIR", kField<&Options::binaries>, Option::kReport,
     "Where to find the programs and libraries of a journal from another machine"},
};

constexpr absl::string_view kSeparators = ":, \t\r\n";

bool StartsWithKey(absl::string_view text) {
  const auto* end = std::find_if(text.begin(), text.end(), [](char letter) {
    return !absl::ascii_isalnum(letter) && letter != '_' && letter != '-';
  });
  return end != text.begin() && end != text.end() && *end == '=';
}

// Removes a value from the front of `text`.
absl::StatusOr<std::string> TakeValue(absl::string_view& text) {
  if (text.empty() || (text[0] != '"' && text[0] != '\'')) {
    size_t end = text.find_first_of(kSeparators);
    while (end != text.npos && !StartsWithKey(text.substr(end + 1))) {
      end = text.find_first_of(kSeparators, end + 1);
    }
    const absl::string_view value = text.substr(0, end);
    text.remove_prefix(value.size());
    return std::string(value.substr(0, value.find_last_not_of(kSeparators) + 1));
  }
  const char quote = text[0];
  std::string value;
  for (size_t i = 1; i < text.size(); ++i) {
    const bool is_quote = text[i] == quote;
    i += is_quote;
    if (is_quote && (i == text.size() || text[i] != quote)) {
      text.remove_prefix(i);
      return value;
    }
    value += text[i];
  }
  return absl::InvalidArgumentError(absl::StrCat("no closing quote in ", std::exchange(text, "")));
}

absl::Status SetByKey(absl::string_view key, absl::string_view value, Options& options) {
  const std::string plain_key = absl::StrReplaceAll(absl::AsciiStrToLower(key), {{"-", "_"}});
  std::vector<std::string> keys;
  for (const Option& option : kOptions) {
    if (option.key == plain_key) return option.Set(value, options);
    keys.emplace_back(option.key);
  }
  return UnknownName("option", key, keys);
}

}  // namespace

bool FailsRun(Severity severity, FailOn fail_on) {
  const Severity least = fail_on == FailOn::kError ? Severity::kError : Severity::kWarning;
  return fail_on != FailOn::kNever && severity >= least;
}

void MakePathsAbsolute(Options& options) {
  for (const Option& option : kOptions) {
    const std::string path = option.field.print(option, options);
    if (path.empty() || (option.value != "FILE" && option.value != "DIR")) continue;
    option.field.parse(option, AbsolutePath(path), options);
  }
}

std::string Option::Flag() const { return "--" + absl::StrReplaceAll(key, {{"_", "-"}}); }

std::string Option::Help() const {
  const std::string initial = field.print(*this, Options());
  if (initial.empty() || initial == "0") return std::string(help);
  return absl::StrCat(help, " (default: ", initial, ")");
}

absl::Status Option::Set(absl::string_view text, Options& options) const {
  if (field.parse(*this, text, options)) return absl::OkStatus();
  const std::vector<std::string> choices = Choices(*this);
  if (choices.size() > 1) return UnknownName(absl::StrCat("value of ", key), text, choices);
  return absl::InvalidArgumentError(absl::StrCat(
      key, " takes ", value.empty() ? "0 or 1" : "a number from 0 to 1e9", ", not '", text, "'"));
}

absl::Span<const Option> AllOptions() { return kOptions; }

std::vector<absl::Status> ApplyOptions(absl::string_view text, Options& options) {
  std::vector<absl::Status> problems;
  for (size_t start; (start = text.find_first_not_of(kSeparators)) != text.npos;) {
    text.remove_prefix(start);
    const bool has_value = StartsWithKey(text);
    const absl::string_view key =
        text.substr(0, has_value ? text.find('=') : text.find_first_of(kSeparators));
    text.remove_prefix(key.size() + has_value);
    absl::Status status = absl::InvalidArgumentError(absl::StrCat("'", key, "' is not key=value"));
    if (has_value) {
      const absl::StatusOr<std::string> value = TakeValue(text);
      status = value.ok() ? SetByKey(key, *value, options) : value.status();
    }
    if (!status.ok()) problems.push_back(status);
  }
  return problems;
}

absl::StatusOr<Options> ParseOptions(absl::string_view text) {
  Options options;
  const std::vector<absl::Status> problems = ApplyOptions(text, options);
  if (!problems.empty()) return problems.front();
  return options;
}

std::string PrintOptions(const Options& options, int user) {
  std::vector<std::string> settings;
  for (const Option& option : kOptions) {
    const std::string value = option.field.print(option, options);
    if ((option.users & user) == 0 || value == option.field.print(option, Options())) continue;
    settings.push_back(
        absl::StrCat(option.key, "=\"", absl::StrReplaceAll(value, {{"\"", "\"\""}}), "\""));
  }
  return absl::StrJoin(settings, ":");
}

}  // namespace clsan
