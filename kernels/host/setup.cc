#include "kernels/host/setup.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/twin/protocol.h"

namespace clsan::kernels {
namespace {

constexpr int kMinGrain = 2;
constexpr int kMaxGrain = 6;
constexpr uint64_t kFillStep = 128;
constexpr uint64_t kLocalOverhead = 512;  // For ballots, sinks and alignment.

// How the hooks use an object, or several that share bytes.
struct Usage {
  void Add(const Usage& other) {
    read |= other.read;
    written |= other.written;
    plain |= other.plain;
    settled &= other.settled;
    tracks_unset &= other.tracks_unset;
    grain = std::min(grain, other.grain);
    alignment = std::max(alignment, other.alignment);
  }

  bool read = false;
  bool written = false;
  bool plain = false;   // Not only by atomics.
  bool settled = true;  // Only by repeatable hooks.
  bool tracks_unset = true;
  int grain = kMaxGrain;
  uint64_t alignment = 1;  // The greatest.
};

std::vector<Usage> FindUsage(const Plan& plan) {
  std::vector<Usage> usage;
  usage.reserve(plan.objects.size());
  for (const Object& object : plan.objects) {
    usage.push_back(
        {.read = object.read, .written = object.written, .tracks_unset = object.tracks_unset});
  }
  for (const Hook& hook : plan.hooks) {
    for (const int object : hook.objects) {
      usage[object].Add({.plain = !IsAtomic(hook.action),
                         .settled = hook.repeatable,
                         .grain = std::max(kMinGrain, std::countr_zero(hook.alignment)),
                         .alignment = hook.alignment});
    }
  }
  return usage;
}

class Chooser {
 public:
  Chooser(const Plan& plan, const Device& device, const Launch& launch, const Proof& proof,
          Effort effort, bool repeat)
      : plan_(plan),
        device_(device),
        launch_(launch),
        proof_(proof),
        effort_(effort),
        usage_(FindUsage(plan)) {
    variant_ = {.full = effort != Effort::kBounds,
                .repeat = repeat,
                .objects = std::vector<ObjectChecks>(plan.objects.size()),
                .proven = proof.proven,
                .cpu = device.cpu,
                .serial = device.serial,
                .atomic_cells = !device.serial && device.long_atomics};
    setup_.first_cell.resize(plan.objects.size());
    for (size_t i = 0; i < plan.hooks.size() && repeat; ++i) {
      if (plan.hooks[i].repeatable) variant_.proven[i] = true;
    }
  }

  Setup Choose() && {
    uint64_t local_bytes = kLocalOverhead;
    std::vector<int> buffers;
    for (int index = 0; index < static_cast<int>(plan_.objects.size()); ++index) {
      const Object& object = plan_.objects[index];
      if (object.space == Space::kLocal)
        local_bytes += RoundUp(SizeOf(object, launch_), 16) + kLocalSlack;
      if (object.space == Space::kImage || !(object.read || object.written)) continue;
      if (object.space == Space::kLocal || object.space == Space::kPrivate) {
        ChooseForScratch(index);
      } else if (object.parameter >= 0) {
        variant_.objects[index].interior = StorageOf(index).before != 0 || Unbounded(index);
        if (StorageOf(index).root != nullptr) buffers.push_back(index);
      }
    }
    ChooseForBuffers(buffers);
    variant_.local_slack = local_bytes <= device_.local_memory;

    const Geometry& geometry = launch_.geometry;
    variant_.first_group_only = setup_.local_cells != 0 && GroupsAreAlike();
    if (effort_ == Effort::kLocalCellsInGlobal && setup_.local_cells != 0) {
      variant_.local_cells_in_global = true;
      setup_.fits = geometry.GroupSize() != 0;
      setup_.first_local_cell = next_cell_;
      if (variant_.first_group_only) {
        next_cell_ += setup_.local_cells;
      } else if (setup_.fits) {
        next_cell_ += setup_.local_cells * geometry.AllGroups();
      }
    } else if (setup_.local_cells != 0) {
      setup_.fits = local_bytes + setup_.local_cells * sizeof(uint64_t) <= device_.local_memory;
    }
    const Layout layout(plan_, variant_);
    const uint64_t groups = geometry.GroupSize() != 0 ? geometry.AllGroups() : geometry.Items();
    setup_.page_size = layout.footprints + std::min(layout.stripes, groups) * layout.stripe_size;
    setup_.shadow_size = RoundUp(next_cell_ * sizeof(uint64_t), kFillStep);
    setup_.fits &= setup_.page_size + setup_.shadow_size <= device_.max_allocation;

    // A group has 64 Ki registers. The compiler never gives one item more than 255.
    constexpr uint64_t kGroupRegisters = 1 << 16;
    if (device_.nvidia && geometry.GroupSize() > 256) {
      variant_.max_registers =
          static_cast<int>(kGroupRegisters / std::bit_ceil(geometry.GroupSize()));
    }
    return std::move(setup_);
  }

 private:
  const Argument& ArgumentOf(int object) const {
    return launch_.arguments[plan_.objects[object].parameter];
  }
  const Storage& StorageOf(int object) const { return ArgumentOf(object).storage; }
  bool Unbounded(int object) const { return IsUnbounded(ArgumentOf(object)); }
  bool IsVouchedFor(const Usage& usage) const { return variant_.repeat && usage.settled; }

  static uint64_t CellCount(uint64_t bytes, int grain) { return (bytes >> grain) + 1; }

  // Whether every group does the same to the local memory that has cells.
  bool GroupsAreAlike() const {
    const auto has_local_cells = [&](int object) {
      return plan_.objects[object].space == Space::kLocal && variant_.objects[object].grain != 0;
    };
    return launch_.geometry.HasEvenGroups() &&
           std::ranges::all_of(plan_.hooks, [&](const Hook& hook) {
             if (hook.form == Form::kCopy) return false;
             return hook.same_in_all_groups ||
                    (hook.form != Form::kBarrier &&
                     std::ranges::none_of(hook.objects, has_local_cells));
           });
  }

  // Local and private memory.
  void ChooseForScratch(int index) {
    const Usage& usage = usage_[index];
    if (!variant_.full || IsVouchedFor(usage) || proof_.orderly[index]) return;
    ObjectChecks& checks = variant_.objects[index];
    const bool unset = usage.read && usage.tracks_unset;
    if (plan_.objects[index].space == Space::kPrivate) {
      checks.unset = unset;
    } else if (effort_ != Effort::kNoLocalShadow && (unset || (usage.written && usage.plain))) {
      checks = {.grain = usage.grain, .unset = unset};
      setup_.first_cell[index] = setup_.local_cells;
      setup_.local_cells += CellCount(SizeOf(plan_.objects[index], launch_), usage.grain);
    }
  }

  // Arguments that share bytes must share cells.
  void ChooseForBuffers(std::vector<int>& buffers) {
    std::ranges::sort(buffers, {}, [&](int object) {
      return std::pair(reinterpret_cast<uintptr_t>(StorageOf(object).root),
                       StorageOf(object).offset);
    });
    for (size_t first = 0, last = 0; first < buffers.size(); first = last) {
      const Storage& start = StorageOf(buffers[first]);
      ByteRange bytes = {start.offset, start.offset + 1};
      for (; last < buffers.size(); ++last) {
        const Storage& storage = StorageOf(buffers[last]);
        if (storage.root != start.root || storage.offset >= bytes.end) break;
        bytes.end = std::max(bytes.end, storage.offset + storage.size);
      }
      ChooseForFamily(absl::MakeSpan(&buffers[first], last - first), bytes);
    }
  }

  void ChooseForFamily(absl::Span<const int> family, ByteRange bytes) {
    Usage usage;
    bool has_unset = false;
    for (const int object : family) {
      usage.Add(usage_[object]);
      has_unset |= usage_[object].read && !StorageOf(object).unset.empty();
    }
    // Only cells can tell whether the launch itself has given some bytes their value.
    const bool unset = has_unset && (!usage.written || (variant_.full && usage.tracks_unset));
    const bool may_race = usage.plain && launch_.geometry.Items() > 1 &&
                          (family.size() > 1 || !proof_.owned[family[0]]);
    const bool shadow =
        variant_.full && usage.written && !IsVouchedFor(usage) && (unset || may_race);

    for (const int object : family) {
      const Storage& storage = StorageOf(object);
      ObjectChecks& checks = variant_.objects[object];
      checks.unset = unset && usage_[object].read && !storage.unset.empty() && !IsVouchedFor(usage);
      checks.forbid_reads = usage_[object].read && (storage.flags & CL_MEM_WRITE_ONLY) != 0;
      checks.forbid_writes = usage_[object].written && (storage.flags & CL_MEM_READ_ONLY) != 0;
      checks.ragged = storage.size % usage_[object].alignment != 0;
      variant_.wide |= storage.size > UINT32_MAX;
      if (!shadow) continue;
      checks.grain = usage.grain;
      setup_.first_cell[object] = next_cell_ + ((storage.offset - bytes.begin) >> usage.grain);
    }
    if (shadow) next_cell_ += CellCount(bytes.end - bytes.begin, usage.grain);
  }

  const Plan& plan_;
  const Device& device_;
  const Launch& launch_;
  const Proof& proof_;
  const Effort effort_;
  const std::vector<Usage> usage_;
  Setup setup_;
  Variant& variant_ = setup_.variant;
  uint64_t next_cell_ = 0;
};

}  // namespace

Setup ChooseSetup(const Plan& plan, const Device& device, const Launch& launch, const Proof& proof,
                  Effort effort, bool repeat) {
  return Chooser(plan, device, launch, proof, effort, repeat).Choose();
}

}  // namespace clsan::kernels
