#include "compare/judge.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "report/catalogue.h"
#include "report/review.h"
#include "report/text_format.h"

namespace clsan::compare {
namespace {

// A fault that showed once may take many more runs to show again.
constexpr uint64_t kRunsToReproduce = 100;
// What a chain of operations may lose, in units in the last place of its operands.
constexpr double kRoundingErrors = 16;

std::string NameOf(Rule rule) { return std::string(clsan::Describe(rule).name); }

Finding Describe(const Case& launch, const Capture& capture,
                 const std::vector<Difference>& differences) {
  const std::string& kernel = capture.recording.kernel;
  const bool mismatch = capture.finding == NameOf(Rule::kDeviceMismatch);
  const std::vector<std::string> lines =
      mismatch ? Describe(capture.recording, differences, "on the reference", "on the device")
               : Describe(capture.recording, differences, "in another", "in one run");
  Finding finding = {.rule = mismatch ? Rule::kDeviceMismatch : Rule::kNondeterministicKernel,
                     .message = absl::StrCat("kernel ", kernel, " gives ",
                                             mismatch ? "other results on the reference device"
                                                      : "differing results from the same inputs",
                                             ", first in ", differences[0].first[0].place),
                     .sites = {{.stack = launch.stack,
                                .detail = absl::StrCat("launch ", capture.launch, " of ", kernel,
                                                       ", on ", capture.device.Introduce())}},
                     .notes = lines,
                     .kernel = kernel};
  if (mismatch) finding.notes.push_back("the reference is " + capture.expected->device.Introduce());

  // A value that lies on a threshold may fall either way.
  const bool could_be_thresholds = std::ranges::all_of(differences, [&](const Difference& each) {
    return each.in_integers || (launch.output.approximates && each.differing * 100 < each.elements);
  });
  if (!launch.hazards.doubt.empty()) {
    finding.severity = Severity::kWarning;
    finding.notes.push_back(
        "a hazard could be the cause, since the launch was not fully checked: " +
        launch.hazards.doubt);
    finding.fix = "rule out races and reads of unset memory before suspecting the driver";
    return finding;
  }
  if (mismatch && could_be_thresholds && launch.output.makes_integers) {
    finding.severity = Severity::kWarning;
    finding.notes.emplace_back(
        "the kernel converts or compares floating-point values, which can magnify rounding");
  }
  finding.notes.emplace_back(
      mismatch ? "no hazard was found and the devices disagree: suspect the driver"
               : "no hazard was found and the runs disagree: suspect the driver or the hardware");
  finding.fix = mismatch ? "try -cl-opt-disable or another driver version, and tell the vendor"
                         : "try another device or driver version, and tell the vendor";
  return finding;
}

}  // namespace

void NoteUncompared(Reporter& reporter, const std::string& kernel, absl::string_view why) {
  reporter.Unchecked("the results of kernel " + kernel, why);
}

bool Judge::Hear(const Case& launch, Recording recording) {
  Capture capture = {.recording = std::move(recording),
                     .launch = launch.launch,
                     .tolerance = options_.tolerance,
                     .device = RunnerFor(launch.device).info()};
  const std::string& kernel = capture.recording.kernel;
  // Without its checks, such a launch could crash or hang, and its results would prove nothing.
  if (const std::optional<Rule> hazard = launch.hazards.found) {
    capture.finding = NameOf(*hazard);
    if (launch.compared) {
      NoteUncompared(
          reporter_, kernel,
          absl::StrCat("a launch has a hazard (", capture.finding, "): mend that first"));
    }
    if (!options_.capture.empty()) Say(Save(capture));
    return true;
  }
  if (!launch.compared && !launch.requested) return false;

  const Differences differences = Rerun(launch, capture);
  if (!differences.ok()) {
    NoteUncompared(reporter_, kernel, differences.status().message());
  } else if (launch.compared) {
    reporter_.Count(Counter::kLaunchesCompared);
  }
  if (!differences.ok() || differences->empty()) {
    if (launch.requested) Say(Save(capture));
    return false;
  }
  Finding finding = Describe(launch, capture, *differences);
  finding.notes.push_back(options_.capture.empty()
                              ? "--capture DIR saves the launch, with a standalone reproducer"
                              : Save(capture));
  reporter_.Report(std::move(finding));
  return true;
}

Judge::Differences Judge::Rerun(const Case& launch, Capture& capture) {
  if (!launch.output.unrepeatable.empty()) {
    return absl::UnimplementedError(launch.output.unrepeatable);
  }
  Runner& runner = RunnerFor(launch.device);
  absl::StatusOr<Contents> first = runner.Run(capture.recording);
  if (!first.ok()) return first.status();
  capture.expected = {runner.info(), *std::move(first)};
  Differences unstable = Repeat(runner, launch.compared ? options_.repeat : 0, capture);
  if (!unstable.ok() || !unstable->empty() || !launch.compared || options_.reference.empty()) {
    return unstable;
  }
  return CrossCheck(launch, capture);
}

Judge::Differences Judge::Repeat(Runner& runner, uint64_t times, Capture& capture) {
  const Recording& recording = capture.recording;
  const Allowances exact = ExactAllowances(recording);
  Contents& usual = capture.expected->contents;
  for (uint64_t i = 0; i < times; ++i) {
    absl::StatusOr<Contents> odd = runner.Run(recording);
    if (!odd.ok()) return odd.status();
    if (Compare(recording, exact, usual, *odd).empty()) continue;
    // A third run tells which of the two is the odd one.
    const absl::StatusOr<Contents> third = runner.Run(recording);
    if (third.ok() && Compare(recording, exact, *odd, *third).empty()) usual.swap(*odd);
    capture.finding = NameOf(Rule::kNondeterministicKernel);
    capture.runs = std::max(kRunsToReproduce, 10 * times);
    capture.actual = {runner.info(), *std::move(odd)};
    return Compare(recording, exact, usual, capture.actual->contents);
  }
  return std::vector<Difference>();
}

Judge::Differences Judge::CrossCheck(const Case& launch, Capture& capture) {
  const Recording& recording = capture.recording;
  const absl::StatusOr<Runner*> reference = ReferenceFor(launch, recording);
  if (!reference.ok()) return reference.status();
  absl::StatusOr<Contents> expected = (*reference)->Run(recording);
  if (!expected.ok()) return expected.status();
  for (const Memory& memory : recording.memories) {
    if (!memory.written || memory.element.typed) continue;
    reporter_.Unchecked(absl::StrCat("argument ", memory.name, " of kernel ", recording.kernel,
                                     " on the reference"),
                        "it holds values of no single type");
  }
  std::vector<Difference> differences =
      Compare(recording, DeviceAllowances(recording, *expected, options_.tolerance), *expected,
              capture.expected->contents);

  if (!differences.empty()) {
    // A device that disagrees with itself is another matter.
    Differences unstable = Repeat(RunnerFor(launch.device), 1, capture);
    if (!unstable.ok() || !unstable->empty()) return unstable;
    const std::string excuse = Excuse(launch, recording, **reference, differences);
    if (!excuse.empty()) return absl::UnknownError("the devices disagree, but " + excuse);
    capture.finding = NameOf(Rule::kDeviceMismatch);
  }
  capture.actual = std::exchange(capture.expected, {{(*reference)->info(), *std::move(expected)}});
  return differences;
}

std::string Judge::Excuse(const Case& launch, const Recording& recording, Runner& reference,
                          const std::vector<Difference>& differences) {
  if (options_.tolerance) return "";
  const double float_noise = kRoundingErrors * InputMagnitude(recording);
  const bool integers_may_differ = launch.output.makes_integers && launch.output.approximates;
  const auto is_noise = [&](const Difference& each) {
    return each.largest_float_gap <= float_noise && (!each.in_integers || integers_may_differ);
  };
  if (std::ranges::all_of(differences, is_noise)) {
    return differences[0].in_integers ? "in integers that it makes from approximate values"
                                      : "by no more than the rounding of its inputs";
  }

  const auto strict = Runner::Rounding::kStrict;
  const absl::StatusOr<Contents> expected = reference.Run(recording, strict);
  const absl::StatusOr<Contents> actual = RunnerFor(launch.device).Run(recording, strict);
  if (!expected.ok() || !actual.ok()) return "";
  const Allowances allowances = DeviceAllowances(recording, *expected, std::nullopt);
  return std::ranges::all_of(Compare(recording, allowances, *expected, *actual), is_noise)
             ? "not once fused and fast arithmetic is turned off"
             : "";
}

Runner& Judge::RunnerFor(cl_device_id device) {
  return runners_.try_emplace(device, driver_, device).first->second;
}

absl::StatusOr<Runner*> Judge::ReferenceFor(const Case& launch, const Recording& recording) {
  if (!references_) {
    references_ = FindDevices(driver_, options_.reference);
    if (!references_->ok()) {
      const std::string problem = absl::StrCat("--reference: ", references_->status().message());
      Say(problem);
      reporter_.Unchecked(kUnfollowedOption, problem);
    }
  }
  if (!references_->ok()) return references_->status();
  if (!launch.output.unportable.empty()) return absl::UnimplementedError(launch.output.unportable);
  if (launch.output.sees_groups && recording.geometry.GroupSize() == 0) {
    return absl::UnimplementedError("it depends on a group size that is left to each device");
  }
  for (cl_device_id device : **references_) {
    if (device != launch.device) return &RunnerFor(device);
  }
  return absl::InvalidArgumentError("it ran on the reference device itself");
}

// Returns a sentence on how it went.
std::string Judge::Save(const Capture& capture) {
  const absl::StatusOr<std::string> folder = WriteCapture(capture, options_.capture);
  const std::string launch =
      absl::StrCat("launch ", capture.launch, " of kernel ", capture.recording.kernel);
  if (folder.ok()) return absl::StrCat(launch, " is captured in ", *folder);
  reporter_.Unchecked("the capture of " + launch, folder.status().message());
  return absl::StrCat(launch, " was not captured: ", folder.status().message());
}

}  // namespace clsan::compare
