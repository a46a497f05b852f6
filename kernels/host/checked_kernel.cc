#include "kernels/host/checked_kernel.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/host/findings.h"
#include "kernels/host/signature.h"
#include "kernels/plan/encoding.h"
#include "kernels/twin/protocol.h"
#include "kernels/twin/twin_source.h"
#include "support/ask.h"

namespace clsan::kernels {
namespace {

// Beyond this many twins, proofs that would call for yet another are not used.
constexpr size_t kManyTwins = 3;
// A lighter twin for repeated launches is worth compiling once they have had this many items.
constexpr uint64_t kItemsWorthATwin = 1 << 20;
constexpr uint64_t kItemsOfAShortLaunch = 1 << 14;
constexpr uint64_t kItemsWorthARead = 1 << 22;

// Adds what the repeatable hooks, or the others, have measured.
void AddMeasured(const Plan& plan, const Setup& setup, const char* page, bool repeatable,
                 Footprints& footprints) {
  const Layout layout(plan, setup.variant);
  const uint64_t all_ones = setup.variant.wide ? UINT64_MAX : UINT32_MAX;
  for (uint64_t stripe = layout.footprints; stripe < setup.page_size;
       stripe += layout.stripe_size) {
    for (size_t index = 0; index < footprints.size(); ++index) {
      Footprint& footprint = footprints[index];
      if (!footprint.measured) continue;
      for (const bool writes : {false, true}) {
        const uint64_t offset =
            Layout::BoundsOffset(plan.parameters[index].object, writes, repeatable);
        Bounds bounds;
        std::memcpy(&bounds, page + stripe + offset, sizeof bounds);
        (writes ? footprint.written : footprint.read)
            .Include({all_ones - bounds.inverted_begin, bounds.end});
      }
    }
  }
}

void AskImageSizes(const cl_icd_dispatch& driver, const Plan& plan, Launch& launch) {
  for (const Object& object : plan.objects) {
    if (object.space != Space::kImage) continue;
    Argument& argument = launch.arguments[object.parameter];
    cl_mem image = nullptr;
    std::memcpy(static_cast<void*>(&image), argument.bytes.data(),
                std::min(argument.bytes.size(), sizeof(cl_mem)));
    const auto ask = [&](cl_image_info key) {
      return static_cast<cl_uint>(Ask<size_t>(driver.clGetImageInfo, image, key));
    };
    argument.image = {ask(CL_IMAGE_WIDTH), ask(CL_IMAGE_HEIGHT), ask(CL_IMAGE_DEPTH),
                      ask(CL_IMAGE_ARRAY_SIZE)};
    argument.format = Ask<cl_image_format>(driver.clGetImageInfo, image, CL_IMAGE_FORMAT);
  }
}

void Doubt(const Launch& launch, absl::string_view why) {
  if (launch.hazards != nullptr) launch.hazards->doubt = std::string(why);
}

bool IsIdle(const Plan& plan, const Variant& variant) {
  return std::ranges::count(LiveHooks(plan, variant), true) == 0;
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

CheckedKernel::~CheckedKernel() {
  for (const auto& [key, twin] : programs_) pool_->programs -= twin.status().ok() ? 1 : 0;
}

bool CheckedKernel::Enqueue(Launch launch) {
  if (!plan_.gaps.empty()) Doubt(launch, plan_.gaps[0].why);
  if (launch.hazards != nullptr && HasTooManyVotes(plan_, device_.serial))
    Doubt(launch, "its barriers are too many to check for divergence");
  if (const std::string why = WhyUnchecked(launch); !why.empty())
    return LeaveUnchecked(launch, why);
  if (!services_.results.has_open()) services_.results.Collect({});

  AskImageSizes(services_.driver, plan_, launch);
  const std::string signature = Signature(plan_, launch);
  auto [earlier, prepared] = precedents_.Find(signature);
  if (earlier != nullptr && all_repeatable_) {
    CountChecked();
    launch.on_footprints(*earlier);
    return false;
  }
  if (earlier != nullptr && any_repeatable_) items_repeated_ += launch.geometry.Items();
  if (items_repeated_ < kItemsWorthATwin) earlier = nullptr;
  if (prepared != nullptr && prepared->earlier == earlier) {
    if (prepared->twin == nullptr) return RunProved(launch, *prepared);
    if (Submit(launch, std::move(prepared), /*is_new=*/false).ok()) return true;
  }
  return EnqueueNew(launch, signature, earlier);
}

bool CheckedKernel::EnqueueNew(Launch& launch, const std::string& signature,
                               const Verdict& earlier) {
  Proof proof = Prove(plan_, launch, precedents_.RehearsalFor(plan_, launch).get());
  if (earlier != nullptr) proof.footprints.repeatable = *earlier;
  const bool full = services_.options.level == Level::kFull;
  const bool vouches = !plan_.steered_by_groups || launch.geometry.GroupSize() != 0;
  const auto prepare = [&](Effort effort) {
    return std::make_shared<Preparation>(
        vouches ? signature : "", earlier,
        ChooseSetup(plan_, device_, launch, proof, effort, earlier != nullptr), proof.footprints);
  };
  const Effort most = full ? Effort::kFull : Effort::kBounds;
  std::shared_ptr<Preparation> prepared = prepare(most);
  if (NeedsVotes(plan_, prepared->setup.variant) && HasTooManyVotes(plan_, device_.serial)) {
    std::call_once(lacks_votes_, [this] {
      services_.reporter.Unchecked("barrier divergence in " + title_,
                                   "PoCL would take minutes to compile its many votes");
    });
  }
  if (IsIdle(plan_, prepared->setup.variant)) {
    precedents_.Remember(signature, prepared);
    return RunProved(launch, *prepared);
  }
  if (WouldBeOneTooMany(prepared->setup.variant)) {
    proof.proven.assign(plan_.hooks.size(), false);
    prepared = prepare(most);
  }

  absl::Status status;
  for (const Effort effort :
       {Effort::kFull, Effort::kLocalCellsInGlobal, Effort::kNoLocalShadow, Effort::kBounds}) {
    if (effort < most) continue;
    if (effort != most) prepared = prepare(effort);
    const bool lessened = full && effort >= Effort::kNoLocalShadow;
    const std::string why(status.message());
    if (lessened) prepared->signature.clear();
    if (lessened) Doubt(launch, why);
    status = absl::ResourceExhaustedError("its shadow does not fit the device");
    if (!prepared->setup.fits) continue;
    prepared->twin = &TwinFor(prepared->setup.variant);
    status = Submit(launch, prepared, /*is_new=*/true);
    if (absl::IsResourceExhausted(status)) continue;
    if (!status.ok()) break;
    if (lessened) {
      services_.reporter.Unchecked(
          (effort == Effort::kBounds ? "all but the bounds of " : "races in the local memory of ") +
              title_,
          why);
    } else {
      precedents_.Remember(signature, std::move(prepared));
    }
    return true;
  }
  return LeaveUnchecked(launch, status.message());
}

bool CheckedKernel::LeaveUnchecked(const Launch& launch, absl::string_view why) {
  services_.reporter.Unchecked(title_, why);
  Doubt(launch, why);
  launch.on_footprints({});
  return false;
}

bool CheckedKernel::RunProved(const Launch& launch, const Preparation& prepared) {
  CountChecked();
  Conclude(launch, prepared, prepared.footprints, /*clean=*/true);
  return false;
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

bool CheckedKernel::WouldBeOneTooMany(const Variant& variant) {
  const std::lock_guard lock(twins_mutex_);
  return twins_.size() >= kManyTwins && !twins_.contains(variant);
}

// Variants often come out as the same text, and then share a twin.
TwinProgram& CheckedKernel::TwinFor(const Variant& variant) {
  const std::lock_guard lock(twins_mutex_);
  TwinProgram*& twin = twins_[variant];
  if (twin != nullptr) return *twin;
  const std::string source = TwinSource(plan_, variant);
  const auto [entry, added] =
      programs_.try_emplace({ContentHash(source), variant.max_registers}, services_.driver,
                            context_, device_, plan_, variant, source, build_options_);
  if (added && entry->second.status().ok()) ++pool_->programs;
  return *(twin = &entry->second);
}

// Enqueues the twin, whose event the program gets. Takes over `launch` if it succeeds.
absl::Status CheckedKernel::Submit(Launch& launch, std::shared_ptr<const Preparation> prepared,
                                   bool is_new) {
  const cl_icd_dispatch& driver = services_.driver;
  ResultCollector& results = services_.results;
  const Setup& setup = prepared->setup;
  TwinProgram& twin = *prepared->twin;
  if (!twin.status().ok()) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the driver cannot build its twin: ", twin.status().message()));
  }
  const uint64_t bytes = setup.page_size + setup.shadow_size;
  std::unique_ptr<Batch> batch = results.Resume(launch.queue);
  // In a batch, the results of one launch wait for those that follow it. If the program can wait
  // for that launch alone, they must be few and short.
  const bool streams = results.IsStreaming() && launch.event != nullptr &&
                       launch.wait_list.empty() && launch.geometry.Items() <= kItemsOfAShortLaunch;
  if (batch == nullptr || !batch->HasRoom(bytes) || (batch->has_event() && !streams)) {
    results.Close(std::move(batch));
    auto opened = Batch::Open(driver, pool_, launch.queue, bytes);
    if (!opened.ok()) return opened.status();
    batch = *std::move(opened);
  }

  const bool is_first = batch->empty();
  const Place place = batch->Allot(setup.page_size, setup.shadow_size);
  const bool has_event = launch.event != nullptr || !batch->in_order();
  cl_event ran = nullptr;
  if (const cl_int error = twin.Enqueue(launch, setup, place, has_event ? &ran : nullptr)) {
    results.Close(std::move(batch));
    return Refused("its twin", error);
  }
  if (launch.enqueued != nullptr) *launch.enqueued = true;
  if (launch.event != nullptr) driver.clRetainEvent(*launch.event = ran);
  // A verdict makes later launches cheaper, and a long launch hides the cost of a read.
  const bool awaited = !batch->in_order() || (has_event && !streams) || launch.hazards != nullptr ||
                       (is_new && any_repeatable_ && prepared->earlier == nullptr) ||
                       launch.geometry.Items() >= kItemsWorthARead;
  batch->Add(
      place, {ran, {driver.clReleaseEvent}},
      [self = shared_from_this(), launch = std::move(launch), prepared = std::move(prepared)](
          const char* page) { self->Deliver(launch, *prepared, page); });
  awaited ? results.Close(std::move(batch)) : results.LeaveOpen(std::move(batch));
  CountChecked();
  if (is_first && !awaited) results.Collect({});
  return absl::OkStatus();
}

void CheckedKernel::Deliver(const Launch& launch, const Preparation& prepared, const char* page) {
  if (page == nullptr) {
    LeaveUnchecked(launch, "a launch did not complete");
    return;
  }
  bool clean = true;
  bool diverged = false;
  for (Finding& finding : DescribeRecords(plan_, launch, *reinterpret_cast<const Header*>(page))) {
    clean &= finding.severity == Severity::kNote;
    if (launch.hazards != nullptr && finding.severity != Severity::kNote) {
      launch.hazards->found = finding.rule;
    }
    diverged |= finding.rule == Rule::kBarrierDivergence;
    services_.reporter.Report(std::move(finding));
  }

  if (diverged) return launch.on_footprints({});
  SplitFootprints footprints = prepared.footprints;
  AddMeasured(plan_, prepared.setup, page, /*repeatable=*/true, footprints.repeatable);
  AddMeasured(plan_, prepared.setup, page, /*repeatable=*/false, footprints.others);
  Conclude(launch, prepared, std::move(footprints), clean);
}

void CheckedKernel::Conclude(const Launch& launch, const Preparation& prepared,
                             SplitFootprints footprints, bool clean) {
  auto& [repeatable, all] = footprints;
  if (clean && prepared.earlier == nullptr && !prepared.signature.empty() &&
      !prepared.has_verdict.exchange(true)) {
    precedents_.Remember(prepared.signature, repeatable);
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
    for (const Gap& gap : plan_.gaps)
      services_.reporter.Unchecked(absl::StrCat(gap.what, " in ", title_), gap.why);
  });
}

}  // namespace clsan::kernels
