#include "kernels/host/checked_kernel.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/host/findings.h"
#include "kernels/twin/protocol.h"
#include "support/ask.h"

namespace clsan::kernels {
namespace {

constexpr size_t kMaxVerdicts = 4096;
// Beyond this many twins, proofs that would call for yet another are not used.
constexpr size_t kManyTwins = 3;
// A lighter twin for repeated launches is worth compiling once they have had this many items.
constexpr uint64_t kItemsWorthATwin = 1 << 20;

// Adds what the repeatable hooks, or the others, have measured.
void AddMeasured(const Plan& plan, const Variant& variant, const uint64_t* words, bool repeatable,
                 std::vector<Footprint>& footprints) {
  const Layout layout(plan, variant);
  const uint64_t all_ones = variant.wide ? UINT64_MAX : UINT32_MAX;
  for (size_t index = 0; index < footprints.size(); ++index) {
    Footprint& footprint = footprints[index];
    for (uint64_t stripe = 0; footprint.measured && stripe < layout.stripes; ++stripe) {
      for (const bool writes : {false, true}) {
        const uint64_t offset =
            sizeof(Header) + stripe * layout.stripe_size +
            Layout::BoundsOffset(plan.parameters[index].object, writes, repeatable);
        Bounds bounds;
        std::memcpy(&bounds, &words[offset / sizeof *words], sizeof bounds);
        (writes ? footprint.written : footprint.read)
            .Include({all_ones - bounds.inverted_begin, bounds.end});
      }
    }
  }
}

bool IsIdle(const Plan& plan, const Variant& variant) {
  return std::ranges::count(LiveHooks(plan, variant), true) == 0;
}

absl::Status Refused(const char* what, cl_int error) {
  const bool lacks_room = error == CL_OUT_OF_RESOURCES || error == CL_OUT_OF_HOST_MEMORY ||
                          error == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                          error == CL_INVALID_WORK_GROUP_SIZE;
  return {lacks_room ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
          absl::StrCat("the driver refused ", what, " with error ", error)};
}

}  // namespace

CheckedKernel::CheckedKernel(Services& services, cl_context context, const Device& device,
                             Plan plan, std::string build_options)
    : services_(services),
      context_(context),
      device_(device),
      plan_(std::move(plan)),
      build_options_(std::move(build_options)),
      title_("kernel " + plan_.kernel),
      selected_(services.IsSelected(plan_.kernel)),
      pool_(services.PoolOf(context, device)) {
  const Variant repeat = {.full = services.options.level == Level::kFull,
                          .repeat = true,
                          .objects = std::vector<ObjectChecks>(plan_.objects.size()),
                          .proven = std::vector<bool>(plan_.hooks.size()),
                          .serial = device.serial};
  all_repeatable_ = IsIdle(plan_, repeat);
  any_repeatable_ = std::ranges::any_of(plan_.hooks, &Hook::repeatable);
}

bool CheckedKernel::Enqueue(Launch launch) {
  const auto doubt = [hazards = launch.hazards](absl::string_view why) {
    if (hazards != nullptr) hazards->doubt = std::string(why);
  };
  if (!plan_.gaps.empty()) doubt(plan_.gaps[0].why);
  if (launch.hazards != nullptr && HasTooManyVotes(plan_, device_.serial)) {
    doubt("its barriers are too many to check for divergence");
  }
  const auto run_original = [&](absl::string_view why) {
    services_.reporter.Unchecked(title_, why);
    doubt(why);
    launch.on_footprints({});
    return false;
  };
  if (const std::string why = WhyUnchecked(launch); !why.empty()) return run_original(why);
  services_.results.Collect({});

  Attempt attempt = {.signature = Signature(launch)};
  if (const std::lock_guard lock(mutex_); verdicts_.contains(attempt.signature)) {
    items_repeated_ += launch.geometry.Items();
    if (all_repeatable_ || (any_repeatable_ && items_repeated_ >= kItemsWorthATwin)) {
      attempt.earlier = verdicts_[attempt.signature];
    }
  }
  if (all_repeatable_ && attempt.earlier != nullptr) {
    CountChecked();
    launch.on_footprints(*attempt.earlier);
    return false;
  }

  Proof proof = Prove(plan_, launch);
  attempt.footprints = proof.footprints;
  if (attempt.earlier != nullptr) attempt.footprints.repeatable = *attempt.earlier;
  const auto choose = [&](Effort effort) {
    attempt.setup = ChooseSetup(plan_, device_, launch, proof, effort, attempt.earlier != nullptr);
  };
  const bool full = services_.options.level == Level::kFull;
  choose(full ? Effort::kFull : Effort::kBounds);
  if (IsIdle(plan_, attempt.setup.variant)) {
    CountChecked();
    Conclude(launch, attempt, /*clean=*/true);
    return false;
  }
  if (WouldBeOneTooMany(attempt.setup.variant)) proof.proven.assign(plan_.hooks.size(), false);

  absl::Status status;
  for (const Effort effort :
       {Effort::kFull, Effort::kLocalCellsInGlobal, Effort::kNoLocalShadow, Effort::kBounds}) {
    if (!full && effort != Effort::kBounds) continue;
    const bool lessened = full && effort >= Effort::kNoLocalShadow;
    const std::string why(status.message());
    if (lessened) attempt.signature.clear();
    if (lessened) doubt(why);
    choose(effort);
    status = attempt.setup.fits
                 ? Submit(launch, attempt)
                 : absl::ResourceExhaustedError("its shadow does not fit the device");
    if (absl::IsResourceExhausted(status)) continue;
    if (!status.ok()) break;
    if (lessened) {
      services_.reporter.Unchecked(
          (effort == Effort::kBounds ? "all but the bounds of " : "races in the local memory of ") +
              title_,
          why);
    }
    CountChecked();
    return true;
  }
  return run_original(status.message());
}

std::string CheckedKernel::WhyUnchecked(const Launch& launch) const {
  if (!selected_) return "the kernel filters leave it out";
  if (!plan_.failure.empty()) return plan_.failure;
  if (!plan_.refusal.empty()) return plan_.refusal;
  if (launch.arguments.size() != plan_.parameters.size()) {
    return "the driver and Clang disagree on its parameters";
  }
  uint64_t local_bytes = 0;
  for (const Object& object : plan_.objects) {
    if (object.space == Space::kLocal) local_bytes += SizeOf(object, launch);
  }
  return local_bytes > device_.local_memory ? "it asks for more local memory than there is" : "";
}

// Equal for launches whose repeatable hooks do exactly the same.
std::string CheckedKernel::Signature(const Launch& launch) const {
  const Geometry& geometry = launch.geometry;
  if (plan_.steered_by_groups && geometry.GroupSize() == 0) return "";
  std::string signature;
  const auto add = [&](const auto&... values) {
    (signature.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  add(geometry.dimensions, geometry.offset, geometry.global, geometry.local);
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const Parameter& parameter = plan_.parameters[index];
    const Argument& argument = launch.arguments[index];
    if (parameter.object < 0) {
      if (parameter.steers) signature.append(argument.bytes.data(), argument.bytes.size());
      continue;
    }
    const Object& object = plan_.objects[parameter.object];
    if (object.space == Space::kImage) {
      cl_mem image = nullptr;
      std::memcpy(static_cast<void*>(&image), argument.bytes.data(),
                  std::min(argument.bytes.size(), sizeof(cl_mem)));
      for (const cl_image_info key :
           {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE}) {
        add(Ask<size_t>(services_.driver.clGetImageInfo, image, key));
      }
      add(Ask<cl_image_format>(services_.driver.clGetImageInfo, image, CL_IMAGE_FORMAT));
      continue;
    }
    const Storage& storage = argument.storage;
    const auto alias = std::ranges::find(launch.arguments, storage.root,
                                         [](const Argument& other) { return other.storage.root; });
    add(SizeOf(object, launch), storage.before, storage.flags, alias - launch.arguments.begin(),
        storage.offset - alias->storage.offset);
    if (!object.read) continue;
    add(storage.unset.size());
    for (const ByteRange& range : storage.unset) add(range);
  }
  return signature;
}

bool CheckedKernel::WouldBeOneTooMany(const Variant& variant) {
  const std::lock_guard lock(twins_mutex_);
  return twins_.size() >= kManyTwins && !twins_.contains(variant);
}

TwinProgram& CheckedKernel::TwinFor(const Variant& variant) {
  const std::lock_guard lock(twins_mutex_);
  std::unique_ptr<TwinProgram>& twin = twins_[variant];
  if (twin == nullptr) {
    twin = std::make_unique<TwinProgram>(services_.driver, context_, device_, plan_, variant,
                                         build_options_);
  }
  return *twin;
}

// Enqueues three commands: clear the workspace, run the twin, read the results. The program gets
// the event of the second. Takes over `launch` if it succeeds.
absl::Status CheckedKernel::Submit(Launch& launch, Attempt attempt) {
  const cl_icd_dispatch& driver = services_.driver;
  const Setup& setup = attempt.setup;
  TwinProgram& twin = TwinFor(setup.variant);
  if (!twin.status().ok()) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the driver cannot build its twin: ", twin.status().message()));
  }
  cl_command_queue queue = launch.queue;
  const bool in_order =
      (Ask<cl_command_queue_properties>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  const std::shared_ptr<Workspace> workspace =
      pool_->Take(setup.workspace_size, in_order ? queue : nullptr);
  if (workspace == nullptr)
    return absl::ResourceExhaustedError("the device has no room for its shadow");
  cl_mem buffer = workspace->buffer.get();

  const std::array<cl_ulong, 16> zeroes = {};
  cl_event cleared = nullptr;
  cl_event ran = nullptr;
  const char* step = "a buffer for its twin";
  cl_int error =
      driver.clEnqueueFillBuffer(queue, buffer, zeroes.data(), sizeof zeroes, 0,
                                 setup.workspace_size, 0, nullptr, in_order ? nullptr : &cleared);
  const Owned<cl_event> release_cleared(cleared, {driver.clReleaseEvent});
  if (error == CL_SUCCESS) {
    absl::InlinedVector<cl_event, 8> waits(launch.wait_list.begin(), launch.wait_list.end());
    if (!in_order) waits.push_back(cleared);
    step = "its twin";
    error = twin.Enqueue(launch, setup, buffer, waits,
                         launch.event != nullptr || !in_order ? &ran : nullptr);
  }
  if (error != CL_SUCCESS) {
    pool_->Discard(*workspace);
    return Refused(step, error);
  }
  if (launch.event != nullptr) driver.clRetainEvent(*launch.event = ran);

  auto results = std::make_unique<PendingResults>();
  driver.clRetainCommandQueue(queue);
  results->queue = {queue, {driver.clReleaseCommandQueue}};
  results->in_order = in_order;
  results->kernel = {ran, {driver.clReleaseEvent}};
  const uint64_t size = Layout(plan_, setup.variant).results_end;
  results->words.resize(size / sizeof(uint64_t));
  cl_event read = nullptr;
  error = driver.clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size, results->words.data(),
                                     in_order ? 0 : 1, in_order ? nullptr : &ran, &read);
  results->read = {read, {driver.clReleaseEvent}};
  results->deliver = [self = shared_from_this(), workspace = workspace, launch = std::move(launch),
                      attempt = std::move(attempt)](const uint64_t* words) mutable {
    if (words == nullptr) self->pool_->Discard(*workspace);
    workspace.reset();
    self->pool_->Shrink();
    self->Deliver(launch, attempt, words);
  };
  if (error != CL_SUCCESS) {
    results->deliver(nullptr);
    return absl::OkStatus();
  }
  pool_->Share(*workspace, in_order ? queue : nullptr);
  services_.results.Add(std::move(results));
  return absl::OkStatus();
}

void CheckedKernel::Deliver(const Launch& launch, Attempt& attempt, const uint64_t* words) {
  if (words == nullptr) {
    services_.reporter.Unchecked(title_, "a launch did not complete");
    if (launch.hazards != nullptr) launch.hazards->doubt = "it did not complete";
    return launch.on_footprints({});
  }
  Header header;
  std::memcpy(&header, words, sizeof header);
  bool clean = true;
  bool diverged = false;
  for (Finding& finding : DescribeRecords(plan_, launch, header)) {
    clean &= finding.severity == Severity::kNote;
    if (launch.hazards != nullptr && finding.severity != Severity::kNote) {
      launch.hazards->found = finding.rule;
    }
    diverged |= finding.rule == Rule::kBarrierDivergence;
    services_.reporter.Report(std::move(finding));
  }

  if (diverged) return launch.on_footprints({});
  AddMeasured(plan_, attempt.setup.variant, words, /*repeatable=*/true,
              attempt.footprints.repeatable);
  AddMeasured(plan_, attempt.setup.variant, words, /*repeatable=*/false, attempt.footprints.others);
  Conclude(launch, attempt, clean);
}

void CheckedKernel::Conclude(const Launch& launch, Attempt& attempt, bool clean) {
  auto& [repeatable, all] = attempt.footprints;
  if (clean && attempt.earlier == nullptr && !attempt.signature.empty()) {
    const std::lock_guard lock(mutex_);
    if (verdicts_.size() >= kMaxVerdicts) verdicts_.clear();
    verdicts_.try_emplace(attempt.signature, std::make_shared<Footprints>(repeatable));
  }
  for (size_t i = 0; i < all.size(); ++i) {
    all[i].read.Include(repeatable[i].read);
    all[i].written.Include(repeatable[i].written);
  }
  launch.on_footprints(all);
}

void CheckedKernel::CountChecked() {
  services_.reporter.Count(Counter::kLaunchesChecked);
  std::call_once(counted_, [this] {
    services_.reporter.Count(Counter::kKernelsInstrumented);
    if (services_.options.level != Level::kFull) return;
    std::vector<Gap> gaps = plan_.gaps;
    if (HasTooManyVotes(plan_, device_.serial))
      gaps.push_back({"barrier divergence", "PoCL would take minutes to compile its many votes"});
    for (const Gap& gap : gaps)
      services_.reporter.Unchecked(absl::StrCat(gap.what, " in ", title_), gap.why);
  });
}

}  // namespace clsan::kernels
