// The options of a run, as flags of `clsan run` or keys of CLSAN_OPTIONS.
//
// To add one, add a field here and a row to the table in options.cc, then run `./dev docs`.
#ifndef CLSAN_REPORT_OPTIONS_H_
#define CLSAN_REPORT_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "report/finding.h"

namespace clsan {

inline constexpr char kOptionsVariable[] = "CLSAN_OPTIONS";

// The exit status for findings, as in ThreadSanitizer.
inline constexpr int kExitFindings = 66;

// An enumeration's values are in the order in which its row of the table names them.
enum class Level : uint8_t { kHost, kBounds, kFull };
enum class FailOn : uint8_t { kError, kWarning, kNever };
enum class Via : uint8_t { kAuto, kLayer, kIcd };

struct Options {
  Level level = Level::kFull;
  std::string kernels;
  std::string skip_kernels;
  std::string cache_dir;
  uint64_t repeat = 0;
  std::string reference;
  std::optional<double> tolerance;
  uint64_t launch_limit = 100;
  std::string capture;
  std::string capture_launch;
  std::string device;
  std::string log_dir;
  std::string suppressions;
  std::string baseline;
  bool halt_on_error = false;
  bool break_on_error = false;
  bool notes = false;
  bool quiet = false;
  Via via = Via::kAuto;
  double timeout = 0;
  FailOn fail_on = FailOn::kError;
  bool allow_no_opencl = false;
  std::string json;
  std::string sarif;
  std::string junit;
  std::string html;
  std::string write_baseline;
  std::string source_root;
  std::string binaries;
};

bool FailsRun(Severity severity, FailOn fail_on);

// For a program that may change its working directory.
void MakePathsAbsolute(Options& options);

// One row of the table.
struct Option {
  // Who acts on it, as a set of bits.
  enum User : uint8_t { kLayer = 1, kRun = 2, kReport = 4, kReplay = 8 };

  struct Field {
    bool (*parse)(const Option& option, absl::string_view text, Options& options);
    std::string (*print)(const Option& option, const Options& options);
  };

  absl::string_view key;    // "log_dir", whose flag is "--log-dir".
  absl::string_view value;  // "DIR", or "a|b" for a choice, or empty for a switch.
  Field field;
  int users;
  absl::string_view help;

  std::string Flag() const;
  std::string Help() const;  // With the default, if there is one to speak of.
  absl::Status Set(absl::string_view text, Options& options) const;
};

absl::Span<const Option> AllOptions();

// Reads "key=value:key=value". A colon, comma or blank separates options only where "key=" follows
// it, so "reference=0:1" needs no quotes. A value may be quoted; a quote inside it is doubled.
absl::StatusOr<Options> ParseOptions(absl::string_view text);

// The same, but a bad option costs only itself. Returns what was wrong.
std::vector<absl::Status> ApplyOptions(absl::string_view text, Options& options);

// The options that `user` acts on and that are not at their defaults, for ParseOptions().
std::string PrintOptions(const Options& options, int user);

}  // namespace clsan

#endif  // CLSAN_REPORT_OPTIONS_H_
