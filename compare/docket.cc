#include "compare/docket.h"

#include <fnmatch.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "report/log_directory.h"
#include "support/ask.h"

namespace clsan::compare {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint64_t kMaxWaitingBytes = 2 * kMaxLaunchBytes;
constexpr size_t kMaxWaiting = 4096;
constexpr char kAlreadyFailed[] = "an earlier launch has already failed";

}  // namespace

Docket::Docket(kernels::Services& services)
    : services_(services),
      options_(services.options),
      requested_kernels_(options_.capture_launch),
      judge_(services.driver, options_, services.reporter) {
  if (options_.capture_launch.empty()) return;
  if (options_.capture.empty()) options_.capture = AbsolutePath("clsan-captures");
  const size_t colon = requested_kernels_.rfind(':');
  if (uint64_t number = 0; colon != std::string::npos &&
                           absl::SimpleAtoi(requested_kernels_.substr(colon + 1), &number)) {
    requested_kernels_.resize(colon);
    requested_launch_ = number;
  }
}

std::optional<Case> Docket::Select(const Request& request) {
  const std::string& kernel = request.kernel;
  const std::lock_guard lock(mutex_);
  Tally& tally = tallies_[kernel];
  const uint64_t number = ++tally.launches;
  const bool compares = options_.repeat > 0 || !options_.reference.empty();
  const bool requested =
      number == requested_launch_ && fnmatch(requested_kernels_.c_str(), kernel.c_str(), 0) == 0;
  const bool past_limit = options_.launch_limit != 0 && number > options_.launch_limit;
  const char* why_not = !services_.IsSelected(kernel) ? "the kernel filters leave it out"
                        : tally.failed                ? kAlreadyFailed
                        : past_limit                  ? "its launches are past --launch-limit"
                        : closed_                     ? "the program was exiting"
                                                      : nullptr;
  if (why_not != nullptr && compares) NoteUncompared(services_.reporter, kernel, why_not);
  const bool wanted = why_not == nullptr && (compares || !services_.options.capture.empty());
  if (!wanted && !requested) return std::nullopt;
  requested_seen_ |= requested;
  return Case{.device = request.root_device,
              .launch = number,
              .stack = request.launch->stack,
              .compared = wanted && compares,
              .requested = requested};
}

Docket::Ticket Docket::Admit(const Request& request) {
  Advance(/*thorough=*/false);
  std::optional<Case> facts = Select(request);
  if (!facts) return {};
  const auto entry = std::make_shared<Entry>(services_.driver);
  entry->kernel = request.kernel;
  entry->facts = *std::move(facts);
  const absl::Status status = Record(request, entry);
  entry->usable = status.ok();
  if (!status.ok()) NoteUncompared(services_.reporter, request.kernel, status.message());
  return {.reads = entry->snapshot.reads(),
          .facts = {&entry->facts, [entry](Case*) { entry->checked = true; }}};
}

absl::Status Docket::Record(const Request& request, const std::shared_ptr<Entry>& entry) {
  if (request.program == nullptr) return absl::NotFoundError("clsan did not see its program made");
  auto* device = Ask<cl_device_id>(services_.driver.clGetCommandQueueInfo, request.launch->queue,
                                   CL_QUEUE_DEVICE);
  const auto checks = request.program->KernelFor(device, request.kernel);
  const kernels::Plan& plan = checks->plan();
  entry->facts.output = plan.output;
  if (options_.level != Level::kFull) entry->facts.hazards.doubt = "--level is not full";
  if (!plan.output.unrepeatable.empty() && options_.capture.empty()) {
    return absl::UnimplementedError(plan.output.unrepeatable);
  }
  Snapshot& snapshot = entry->snapshot;
  absl::Status status =
      snapshot.Describe(*request.program, device, plan, *request.launch, request.samplers);
  if (!status.ok()) return status;
  {
    const std::lock_guard lock(mutex_);
    if (bytes_ + snapshot.bytes() > kMaxWaitingBytes ||
        waiting_.size() + complete_.size() >= kMaxWaiting) {
      return absl::ResourceExhaustedError("too many launches were waiting to be compared");
    }
    waiting_.push_back(entry);
    bytes_ += snapshot.bytes();
  }
  try {
    return snapshot.Start(*request.launch);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("there was no memory for a copy of its inputs");
  }
}

void Docket::Advance(bool thorough) {
  std::unique_lock lock(mutex_);
  for (size_t index = 0; index < waiting_.size();) {
    const std::shared_ptr<Entry> entry = waiting_[index];
    lock.unlock();
    const bool complete = entry->checked && entry->snapshot.HasArrived();
    lock.lock();
    if (!complete && !thorough) return;
    if (!complete) {
      ++index;
    } else if (std::erase(waiting_, entry) > 0) {
      if (complete_.empty()) started_ = Clock::now();
      complete_.push_back(entry);
      changed_.notify_all();
    }
  }
}

void Docket::Settle(std::chrono::seconds patience) {
  Advance(/*thorough=*/patience.count() > 0);
  std::unique_lock lock(mutex_);
  const uint64_t target = judged_ + complete_.size();
  while (judged_ < target && Clock::now() < started_ + patience) {
    changed_.wait_until(lock, started_ + patience);
  }
}

void Docket::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto* entries : {&waiting_, &complete_}) {
    for (const std::shared_ptr<Entry>& entry : *entries) {
      NoteUncompared(services_.reporter, entry->kernel, "the program ended first");
    }
  }
  if (!options_.capture_launch.empty() && !requested_seen_) {
    services_.reporter.Unchecked("the capture of " + options_.capture_launch,
                                 "the program made no such launch");
  }
}

void Docket::Work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !complete_.empty() && !closed_; });
    const std::shared_ptr<Entry> entry = complete_.front();
    Tally& tally = tallies_[entry->kernel];
    const bool superfluous = tally.failed && !entry->facts.requested;
    lock.unlock();

    const uint64_t bytes = entry->snapshot.bytes();
    const auto skip = [&](const char* why) {
      if (entry->facts.compared) NoteUncompared(services_.reporter, entry->kernel, why);
      return false;
    };
    const auto hear = [&] {
      if (!entry->usable) return false;
      if (superfluous) return skip(kAlreadyFailed);
      if (entry->facts.refused || !entry->snapshot.IsWhole()) {
        return skip("a launch did not run");
      }
      return judge_.Hear(entry->facts, std::move(entry->snapshot.recording()));
    };
    bool failed = false;
    try {
      failed = hear();
    } catch (const std::bad_alloc&) {
      skip("there was no memory for a rerun");
    }
    entry->snapshot.Clear();

    lock.lock();
    tally.failed |= failed;
    bytes_ -= bytes;
    ++judged_;
    complete_.pop_front();
    started_ = Clock::now();
    changed_.notify_all();
  }
}

}  // namespace clsan::compare
