#include "kernels/host/rehearsal.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/host/lanes.h"
#include "kernels/host/local_traffic.h"

namespace clsan::kernels {
namespace {

constexpr uint64_t kMaxWork = 12'000'000;  // Lanes and cells visited.
constexpr uint64_t kMaxCells = 1 << 16;
constexpr int64_t kLocalFence = 1;  // CLK_LOCAL_MEM_FENCE, as the rewriter has it.

// After so many passes, whatever differs from one pass of a loop to the next counts as unknown.
constexpr int kMaxPasses = 1024;
constexpr int kMaxIdlePasses = 32;   // In which nothing is accessed.
constexpr int kMaxUnsurePasses = 2;  // For which the condition is unknown.

// All that may hold at one point of the script.
struct Paths {
  bool empty() const { return present.empty(); }

  Present present;  // The work-items that may come here. Empty if none does.
  std::vector<Lanes> variables;
  LocalTraffic traffic;
};

// Where an object's cells are.
struct Cells {
  uint64_t first = 0;
  uint64_t count = 0;
  int grain = 6;
};

class Player {
 public:
  Player(const Plan& plan, const Launch& launch, Given given)
      : plan_(plan),
        launch_(launch),
        given_(given),
        lanes_(launch.geometry.GroupSize()),
        cells_(plan.objects.size()),
        outcome_{std::vector<bool>(plan.hooks.size()), std::vector<bool>(plan.objects.size())} {}

  Rehearsal Play() && {
    Rehearsal nothing = outcome_;
    if (plan_.script.routines.empty() || !launch_.geometry.HasEvenGroups() || lanes_ > INT16_MAX)
      return nothing;
    for (const Step& routine : plan_.script.routines) Presume(routine);
    LayOutCells();
    if (cell_count_ > kMaxCells) return nothing;
    const Rehearsal hoped = outcome_;
    now_ = {Present(lanes_, 1), std::vector<Lanes>(plan_.script.variables),
            LocalTraffic(cell_count_)};
    Run(plan_.script.routines.back());
    if (work_ > kMaxWork) outcome_ = std::move(nothing);
    outcome_.may_improve =
        withheld_ && (outcome_.proven != hoped.proven || outcome_.orderly != hoped.orderly);
    return std::move(outcome_);
  }

 private:
  // Each hook of the script is good until it is seen not to be.
  void Presume(const Step& step) {
    if (step.op == Op::kAccess || step.op == Op::kVote) outcome_.proven[step.number] = true;
    for (const Step& operand : step.operands) Presume(operand);
  }

  void LayOutCells() {
    for (size_t index = 0; index < cells_.size(); ++index) {
      outcome_.orderly[index] = plan_.objects[index].space == Space::kLocal;
    }
    for (size_t index = 0; index < plan_.hooks.size(); ++index) {
      const Hook& hook = plan_.hooks[index];
      for (const int object : hook.objects) {
        if (!outcome_.proven[index]) outcome_.orderly[object] = false;
        cells_[object].grain =
            std::min(cells_[object].grain, std::countr_zero(hook.alignment | hook.size));
      }
    }
    for (size_t index = 0; index < cells_.size(); ++index) {
      Cells& cells = cells_[index];
      cells.first = cell_count_;
      if (!outcome_.orderly[index]) continue;
      cells.count = (SizeOf(plan_.objects[index], launch_) + (1 << cells.grain) - 1) >> cells.grain;
      cell_count_ += cells.count;
    }
  }

  Lanes Run(const Step& step) {
    if (++work_ > kMaxWork) now_ = {};
    // A case can bring items into a list of statements at any point.
    if (now_.empty() && step.op != Op::kUnknown && step.op != Op::kCase) return Lanes();
    switch (step.op) {
      case Op::kUnknown:
      case Op::kLast: {
        Lanes value;
        for (const Step& operand : step.operands) value = Run(operand);
        return step.op == Op::kLast ? value : Lanes();
      }
      case Op::kConstant:
        return Lanes(step.number);
      case Op::kSymbol:
        return ValueOf(static_cast<int>(step.number));
      case Op::kVariable:
        return now_.variables[step.number];
      case Op::kAssign:
      case Op::kAccess:
      case Op::kVote:
      case Op::kMeet: {
        const Lanes value = Run(step.operands[0]);
        if (!now_.empty()) Use(step, value);
        return value;
      }
      case Op::kIf: {
        Paths others = Split(Run(step.operands[0]));
        Run(step.operands[1]);
        std::swap(now_, others);
        Run(step.operands[2]);
        Join(now_, std::move(others));
        break;
      }
      case Op::kLoop:
        Gather(breaks_, [&] { RunLoop(step); });
        break;
      case Op::kSwitch:
        Gather(breaks_, [&] {
          Paths outer = std::exchange(at_switch_, std::exchange(now_, {}));
          Run(step.operands[0]);
          Join(now_, std::exchange(at_switch_, std::move(outer)));
        });
        break;
      case Op::kCase:
        Join(now_, at_switch_);
        break;
      case Op::kCall:
        Gather(returns_, [&] { Run(plan_.script.routines[step.number]); });
        break;
      case Op::kBreak:
      case Op::kContinue:
      case Op::kReturn:
        Join(step.op == Op::kBreak      ? breaks_
             : step.op == Op::kContinue ? continues_
                                        : returns_,
             std::exchange(now_, {}));
        break;
      default: {
        const Lanes left = Run(step.operands[0]);
        Lanes result = Compute(step, left, Run(step.operands[1]), lanes_);
        if (!result.IsUniform()) work_ += lanes_;
        return result;
      }
    }
    return Lanes();
  }

  Lanes ValueOf(int symbol) {
    const Geometry& geometry = launch_.geometry;
    const int dimension = symbol % 3;
    if (symbol < kGroupId) {
      uint64_t stride = 1;
      for (int i = 0; i < dimension; ++i) stride *= geometry.local[i];
      std::vector<int64_t> ids(lanes_);
      for (size_t lane = 0; lane < lanes_; ++lane)
        ids[lane] = static_cast<int64_t>(lane / stride % geometry.local[dimension]);
      work_ += lanes_;
      return geometry.local[dimension] == 1 ? Lanes(0) : Lanes(std::move(ids));
    }
    if (symbol < kLocalSize) return Lanes();
    if (symbol >= kParameter && !plan_.parameters[symbol - kParameter].steers) return Lanes();
    if (symbol >= kGroupCount && given_ == Given::kGroupShape) {
      withheld_ = true;
      return Lanes();
    }
    return Lanes(NumberOf(symbol, plan_, launch_));
  }

  void Use(const Step& step, const Lanes& value) {
    if (step.op == Op::kAssign) {
      now_.variables[step.number] = value;
      return;
    }
    ++uses_;
    work_ += lanes_;
    if (step.op == Op::kAccess) return Access(static_cast<int>(step.number), value);
    bool unanimous = value[0] != kNotKnown;
    bool everybody = true;
    for (size_t lane = 0; lane < lanes_; ++lane) {
      everybody &= now_.present[lane] != 0;
      unanimous &= step.op == Op::kVote
                       ? value[lane] != kNotKnown && (value[lane] != 0) == (value[0] != 0)
                       : value[lane] == value[0];
    }
    if (step.op == Op::kVote) {
      if (!everybody || !unanimous) outcome_.proven[step.number] = false;
    } else if (!everybody) {
      work_ += kMaxWork;
    } else if (unanimous && (value[0] & kLocalFence) != 0) {
      work_ += cell_count_;
      now_.traffic.Fence(++intervals_);
    }
  }

  void Access(int number, const Lanes& addresses) {
    const Hook& hook = plan_.hooks[number];
    Who lost = kNobody;  // Whose address is not known to be good.
    for (Who lane = 0; lane < static_cast<Who>(lanes_); ++lane) {
      if (now_.present[lane] == 0) continue;
      const auto holds = [&](int object) {
        const uint64_t at = static_cast<uint64_t>(addresses[lane]) - StartOf(object) + hook.offset;
        if (!IsGroupsOwn(plan_.objects[object])) return false;
        const uint64_t size = SizeOf(plan_.objects[object], launch_);
        if (at >= size || hook.size > size - at) return false;
        Touch(hook, object, lane, {at, at + hook.size}, hook.exact);
        return true;
      };
      if (std::ranges::none_of(hook.objects, holds)) lost = lost == kNobody ? lane : kSeveral;
    }
    if (lost == kNobody) return;
    outcome_.proven[number] = false;
    for (const int object : hook.objects) {
      Touch(hook, object, lost, {0, cells_[object].count << cells_[object].grain}, false);
    }
  }

  void Touch(const Hook& hook, int object, Who who, ByteRange bytes, bool exact) {
    const Cells& cells = cells_[object];
    const bool needs_value = Reads(hook.action) && plan_.objects[object].tracks_unset;
    for (uint64_t cell = bytes.begin >> cells.grain;
         cell << cells.grain < bytes.end && outcome_.orderly[object]; ++cell, ++work_) {
      const bool fills =
          exact && cell << cells.grain >= bytes.begin && (cell + 1) << cells.grain <= bytes.end;
      if (!now_.traffic.Touch(cells.first + cell, who, hook.action, fills, needs_value))
        outcome_.orderly[object] = false;
    }
  }

  // Keeps the paths on which `condition` may hold, and returns those on which it may not.
  Paths Split(const Lanes& condition) {
    if (now_.empty()) return {};
    if (condition.IsUniform() && condition[0] != kNotKnown)
      return condition[0] != 0 ? Paths() : std::exchange(now_, {});
    Paths others = now_;
    work_ += lanes_ + now_.variables.size();
    for (size_t lane = 0; lane < lanes_; ++lane) {
      if (condition[lane] != kNotKnown) (condition[lane] != 0 ? others : now_).present[lane] = 0;
    }
    for (Paths* paths : {&now_, &others}) {
      if (std::ranges::count(paths->present, 1) == 0) *paths = {};
    }
    return others;
  }

  // Returns whether `into` has changed.
  bool Join(Paths& into, Paths other) {
    if (other.empty()) return false;
    if (into.empty()) {
      into = std::move(other);
      return true;
    }
    work_ += lanes_ + cell_count_ + into.variables.size();
    bool changed = into.traffic.Join(other.traffic, into.present, other.present, [&](size_t cell) {
      for (size_t object = 0; object < cells_.size(); ++object) {
        if (cell - cells_[object].first < cells_[object].count) outcome_.orderly[object] = false;
      }
    });
    for (size_t index = 0; index < into.variables.size(); ++index) {
      Lanes& a = into.variables[index];
      const Lanes& b = other.variables[index];
      if (a.IsCopyOf(b)) continue;
      work_ += lanes_;
      std::vector<int64_t> each(lanes_);
      for (size_t lane = 0; lane < lanes_; ++lane) {
        each[lane] = other.present[lane] == 0                        ? a[lane]
                     : into.present[lane] == 0 || a[lane] == b[lane] ? b[lane]
                                                                     : kNotKnown;
        changed |= each[lane] != a[lane];
      }
      const bool uniform = static_cast<size_t>(std::ranges::count(each, each[0])) == lanes_;
      a = uniform ? Lanes(each[0]) : Lanes(std::move(each));
    }
    for (size_t lane = 0; lane < lanes_; ++lane) {
      changed |= other.present[lane] > into.present[lane];
      into.present[lane] |= other.present[lane];
    }
    return changed;
  }

  // Runs `body`, and goes on with the paths that have jumped to `exit` as well.
  template <typename Body>
  void Gather(Paths& exit, Body body) {
    Paths outer = std::exchange(exit, {});
    body();
    Join(now_, std::exchange(exit, std::move(outer)));
  }

  void RunLoop(const Step& loop) {
    Paths head;  // Of all passes since they stopped being told apart.
    int idle = 0, unsure = 0;
    for (int pass = 0; !now_.empty(); ++pass) {
      if (pass >= kMaxPasses || idle >= kMaxIdlePasses || unsure >= kMaxUnsurePasses) {
        if (!Join(head, std::exchange(now_, {}))) return;
        now_ = head;
      }
      const uint64_t uses = uses_;
      const auto test = [&] {
        Paths leaving = Split(Run(loop.operands[0]));
        bool both = false;
        for (size_t lane = 0; lane < lanes_ && !leaving.empty() && !now_.empty(); ++lane) {
          both |= (leaving.present[lane] & now_.present[lane]) != 0;
        }
        unsure += both ? 1 : 0;
        Join(breaks_, std::move(leaving));
      };
      if (loop.number != 0) test();
      Gather(continues_, [&] { Run(loop.operands[1]); });
      Run(loop.operands[2]);
      if (loop.number == 0) test();
      idle += uses == uses_ ? 1 : 0;
    }
  }

  const Plan& plan_;
  const Launch& launch_;
  const Given given_;
  const size_t lanes_;
  std::vector<Cells> cells_;  // By object.
  uint64_t cell_count_ = 0;
  Rehearsal outcome_;
  Paths now_;
  Paths breaks_, continues_, returns_;  // That have jumped, and wait to be gathered.
  Paths at_switch_;
  uint64_t work_ = 0;  // Beyond kMaxWork, it has given up.
  uint64_t uses_ = 0;
  uint64_t intervals_ = 0;
  bool withheld_ = false;  // It has wanted a number that is not given.
};

}  // namespace

void Rehearsal::Include(const Rehearsal& other) {
  for (size_t i = 0; i < proven.size(); ++i) proven[i] = proven[i] || other.proven[i];
  for (size_t i = 0; i < orderly.size(); ++i) orderly[i] = orderly[i] || other.orderly[i];
}

Rehearsal Rehearse(const Plan& plan, const Launch& launch, Given given) {
  return Player(plan, launch, given).Play();
}

}  // namespace clsan::kernels
