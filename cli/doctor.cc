#include "cli/doctor.h"

#include <dlfcn.h>
#include <unistd.h>

#include <iostream>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/attach.h"
#include "cli/run.h"
#include "report/catalogue.h"
#include "report/log_directory.h"
#include "report/spelling.h"
#include "report/text_format.h"
#include "report/version.h"
#include "support/drivers.h"

namespace clsan {
namespace {

constexpr char kPlantedBugs[] = "libexec/clsan/planted_bugs";
constexpr double kTimeout = 120;

struct Trial {
  absl::string_view name;
  Via via;
  absl::string_view bug;  // An argument of planted_bugs.
  Rule rule;
  bool required;
};

constexpr Trial kTrials[] = {
    {"clsan run", Via::kAuto, "host", Rule::kCommandRace, true},
    {"--via layer", Via::kLayer, "host", Rule::kCommandRace, false},
    {"--via icd", Via::kIcd, "host", Rule::kCommandRace, false},
    {"inside kernels", Via::kAuto, "kernel", Rule::kKernelBounds, true},
    {"page watching", Via::kAuto, "pages", Rule::kUnsyncedHostRead, false},
    {"watchpoints", Via::kAuto, "word", Rule::kUnsyncedHostRead, false},
    {"heap tracking", Via::kAuto, "free", Rule::kHostPtrFreed, false},
};

void Line(absl::string_view label, absl::string_view text) {
  std::cout << absl::StrFormat("%-18s%s", label, Printable(text)) << '\n' << std::flush;
}

void DescribeMachine() {
  Line(absl::StrCat("clsan ", kVersion), InstalledPath(""));
  const absl::StatusOr<Loader> loader = DefaultLoader();
  Line("loader", loader.ok() ? absl::StrCat(loader->path, loader->loads_layers
                                                              ? ", which loads layers"
                                                              : ", which ignores OPENCL_LAYERS")
                             : absl::StrCat("none: ", loader.status().message()));
  for (const DriverFile& file : DriverFiles()) {
    const bool loads = dlopen(file.library.c_str(), RTLD_LAZY) != nullptr;
    Line("driver", absl::StrCat(file.name, ": ", loads ? file.library : dlerror()));
  }
  for (const std::string& library : PathsIn("OCL_ICD_FILENAMES")) Line("driver", library);
  const absl::StatusOr<std::string> directory = PrepareLogDirectory("");
  Line("journals", directory.ok() ? *directory : directory.status().message());
}

// Prints the device's name, in a process of its own in case the driver crashes.
absl::StatusOr<bool> HasDevice(int device) {
  constexpr int kNoSuchDevice = 3;
  const absl::StatusOr<Ending> ending =
      RunChild({InstalledPath(kPlantedBugs), absl::StrCat(device), "name"}, {}, kTimeout, [] {});
  if (!ending.ok()) return ending.status();
  if (ending->exit_code == kNoSuchDevice) return false;
  if (ending->exit_code == 0 && ending->signal == 0 && !ending->timed_out) return true;
  return absl::InternalError("asking the drivers for their devices fails, even without clsan");
}

std::string WhyMissed(const Outcome& outcome) {
  const Review& review = outcome.review;
  if (!review.ending.empty()) return review.ending;
  if (outcome.status != 0) return absl::StrCat("the trial exited with status ", outcome.status);
  if (review.Total(Counter::kCalls) == 0) return "the loader did not let clsan in this way";
  std::string why = "the bug was missed";
  for (const auto& [gap, count] : review.unchecked) {
    if (!absl::StrContains(gap.first, "shim")) absl::StrAppend(&why, "; ", gap.first);
  }
  return why;
}

std::optional<Finding> Try(const Trial& trial, int device) {
  const std::string label = absl::StrCat("  ", trial.name);
  const absl::StatusOr<Outcome> outcome =
      RunChecked({InstalledPath(kPlantedBugs), absl::StrCat(device), std::string(trial.bug)},
                 {.quiet = true, .via = trial.via, .timeout = kTimeout}, Keep::kNothing);
  if (!outcome.ok()) {
    Line(label, absl::StrCat("no: ", outcome.status().message()));
    return std::nullopt;
  }
  for (const Finding& finding : outcome->review.findings) {
    if (finding.rule != trial.rule) continue;
    Line(label, absl::StrCat("yes: found the planted ", Describe(trial.rule).name));
    return finding;
  }
  Line(label, "no: " + WhyMissed(*outcome));
  return std::nullopt;
}

}  // namespace

int Doctor() {
  DescribeMachine();
  std::optional<Finding> example;
  int devices = 0;
  int failures = 0;
  absl::StatusOr<bool> found_device;
  for (; (found_device = HasDevice(devices)).value_or(false); ++devices) {
    for (const Trial& trial : kTrials) {
      std::optional<Finding> found = Try(trial, devices);
      failures += trial.required && !found;
      if (!example) example = std::move(found);
    }
  }
  if (example) std::cout << '\n' << FindingText(*example, ColourFor(STDOUT_FILENO));
  if (!found_device.ok()) {
    Say(found_device.status().message());
  } else if (devices == 0) {
    std::cout << "\nThere is no OpenCL device. PoCL (pocl-opencl-icd) makes one of the CPU.\n";
  } else if (failures > 0) {
    std::cout << "\nChecking is incomplete: " << Plural(failures, "trial") << " failed.\n";
  } else {
    std::cout << "\nChecking works on " << Plural(devices, "device") << ".\n";
  }
  return !found_device.ok() || devices == 0 || failures > 0;
}

}  // namespace clsan
