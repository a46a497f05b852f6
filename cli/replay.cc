#include "cli/replay.h"

#include <dlfcn.h>

#include <iostream>

#include "absl/strings/str_cat.h"
#include "cli/outputs.h"
#include "compare/capture.h"
#include "report/spelling.h"
#include "report/text_format.h"

namespace clsan {
namespace {

// The other commands must work on a machine without a loader, so clsan is not linked with one.
absl::StatusOr<cl_icd_dispatch> LoadOpenCl() {
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (loader == nullptr) return absl::NotFoundError(dlerror());
  cl_icd_dispatch table = {};
#define CLSAN_FUNCTION(name, parameters) \
  table.name = reinterpret_cast<decltype(cl_icd_dispatch::name)>(dlsym(loader, #name));
#include "layer/functions.inc"
#undef CLSAN_FUNCTION
  return table;
}

template <typename... Pieces>
void Line(const Pieces&... pieces) {
  std::cout << Printable(absl::StrCat(pieces...)) << '\n' << std::flush;
}

}  // namespace

int Replay(const std::string& folder, const Options& options) {
  if (folder.empty()) return Fail(absl::InvalidArgumentError("replay: name a capture's folder"));
  absl::StatusOr<compare::Capture> capture = compare::ReadCapture(folder);
  if (!capture.ok()) return Fail(capture.status());
  if (options.tolerance) capture->tolerance = options.tolerance;
  const absl::StatusOr<cl_icd_dispatch> driver = LoadOpenCl();
  if (!driver.ok()) return Fail(driver.status());
  const auto devices =
      compare::FindDevices(*driver, options.device.empty() ? capture->device.name : options.device);
  if (!devices.ok()) {
    return Fail(
        absl::NotFoundError(absl::StrCat(devices.status().message(), "; choose with --device")));
  }

  const compare::Recording& recording = capture->recording;
  compare::Runner runner(*driver, devices->front());
  Line("launch ", capture->launch, " of kernel ", recording.kernel, ", captured on ",
       capture->device.Introduce(), capture->finding.empty() ? "" : " for ", capture->finding);
  Line("replaying on ", runner.info().Introduce());
  const uint64_t runs = options.repeat > 0 ? options.repeat + 1 : capture->runs;
  const compare::Allowances allowances =
      capture->expected ? AllowancesFor(*capture, runner.info()) : compare::Allowances();
  for (uint64_t run = 1; run <= runs; ++run) {
    const absl::StatusOr<compare::Contents> results = runner.Run(recording);
    if (!results.ok()) return Fail(results.status());
    if (!capture->expected) continue;
    const auto differences = Compare(recording, allowances, capture->expected->contents, *results);
    if (differences.empty()) continue;
    Line("run ", run, " differs from the results of ", capture->expected->device.Introduce());
    for (const std::string& line : Describe(recording, differences, "in the capture", "here")) {
      Line("  ", line);
    }
    return kExitFindings;
  }
  Line(Plural(runs, "run"), capture->expected
                                ? " gave the expected results"
                                : " completed; the capture has no results to compare");
  return 0;
}

}  // namespace clsan
