// Hooks for barriers, and votes on the branches that decide who reaches them.
//
// A divergent barrier hangs or is miscompiled, so it has to be caught beforehand. A vote is itself
// a barrier, so it may only go where a correct kernel brings the whole group.
#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/match.h"
#include "kernels/rewriter/workbench.h"

namespace clsan::kernels {
namespace {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

class Voter {
 public:
  explicit Voter(Workbench& bench) : bench_(bench), body_(bench.instance.function->getBody()) {}

  void MeetAt(const Stmt* call, Meets meets) {
    if (meets != Meets::kNever) meetings_[call] = meets;
  }

  // Adds the hook for a built-in function at which the group meets. Returns the start of its call.
  std::string AddMeeting(Hook hook, const Stmt* call, Taint taint) {
    MeetAt(call, Meets::kSurely);
    hooks_.emplace_back(call, bench_.Add(std::move(hook), call, taint));
    return Workbench::Open(hooks_.back().second);
  }

  Meets Run() {
    if (meetings_.empty()) return Meets::kNever;
    // Each vote is a meeting that other branches may control.
    for (bool again = bench_.kernel.may_vote; again;) {
      again = false;
      for (const auto& [stmt, branch] : bench_.instance.branches) {
        if ((branch.condition & kVarying) == 0 || Voted(stmt) || !ControlsMeeting(stmt)) continue;
        votes_.push_back(stmt);
        again = true;
      }
    }
    for (const Stmt* stmt : votes_) bench_.kernel.votes_failed |= !Vote(stmt);
    return Surely(body_) ? Meets::kSurely : Meets::kPerhaps;
  }

 private:
  const Stmt* Parent(const Stmt* stmt) const { return bench_.parents.getParent(stmt); }
  bool Voted(const Stmt* stmt) const { return llvm::is_contained(votes_, stmt); }

  bool Within(const Stmt* inner, const Stmt* outer) const {
    while (inner != nullptr && inner != outer) inner = Parent(inner);
    return inner != nullptr;
  }

  bool After(const Stmt* later, const Stmt* earlier) const {
    return OffsetOf(bench_.kernel.context, later->getBeginLoc()) >
           OffsetOf(bench_.kernel.context, earlier->getEndLoc());
  }

  const Stmt* EnclosingLoop(const Stmt* stmt) const {
    do {
      stmt = Parent(stmt);
    } while (stmt != nullptr && AsLoop(stmt).body == nullptr);
    return stmt;
  }

  // The statement that a jump leaves. Null if `stmt` is no jump.
  const Stmt* Target(const Stmt* stmt) const {
    if (isa<clang::ReturnStmt, clang::GotoStmt>(stmt)) return body_;
    if (isa<clang::ContinueStmt>(stmt)) return AsLoop(EnclosingLoop(stmt)).body;
    if (!isa<clang::BreakStmt>(stmt)) return nullptr;
    while (!isa<clang::SwitchStmt>(stmt) && AsLoop(stmt).body == nullptr) stmt = Parent(stmt);
    return stmt;
  }

  std::vector<const Stmt*> JumpsOutOf(const Stmt* stmt) const {
    std::vector<const Stmt*> jumps;
    ForEachNode(stmt, [&](const Stmt* node) {
      const Stmt* target = Target(node);
      const bool ends_stmt = target == stmt && !isa<clang::BreakStmt>(node);
      if (target != nullptr && (ends_stmt || !Within(target, stmt))) jumps.push_back(node);
    });
    return jumps;
  }

  // Whether a meeting, other than the vote on `branch`, satisfies `where`.
  bool AnyMeeting(const Stmt* branch, llvm::function_ref<bool(const Stmt*)> where) const {
    return llvm::any_of(meetings_, [&](const auto& meeting) { return where(meeting.first); }) ||
           llvm::any_of(votes_, [&](const Stmt* vote) { return vote != branch && where(vote); });
  }

  bool HoldsMeeting(const Stmt* branch) const {
    // What comes before the choice is not controlled by it.
    const Stmt* first =
        AsLoop(branch).body != nullptr ? AsLoop(branch).init : *branch->child_begin();
    return AnyMeeting(branch,
                      [&](const Stmt* at) { return Within(at, branch) && !Within(at, first); });
  }

  bool SkipsMeeting(const Stmt* branch, const Stmt* jump) const {
    const Stmt* target = Target(jump);
    const Stmt* repeated = nullptr;  // The outermost loop that the jump cuts short.
    for (const Stmt* loop = EnclosingLoop(branch); Within(loop, target);
         loop = EnclosingLoop(loop)) {
      repeated = loop;
    }
    return AnyMeeting(branch, [&](const Stmt* at) {
      return isa<clang::GotoStmt>(jump) ||
             (Within(at, target) && (After(at, branch) || Within(at, repeated)));
    });
  }

  bool JumpsPastMeeting(const Stmt* branch) const {
    return llvm::any_of(JumpsOutOf(branch),
                        [&](const Stmt* jump) { return SkipsMeeting(branch, jump); });
  }

  bool ControlsMeeting(const Stmt* branch) const {
    return HoldsMeeting(branch) || JumpsPastMeeting(branch);
  }

  // Whether an item that starts on `stmt` must come to a meeting in it.
  bool Surely(const Stmt* stmt) const {
    if (stmt == nullptr) return false;
    if (const auto it = meetings_.find(stmt); it != meetings_.end()) {
      if (it->second == Meets::kSurely) return true;
    }
    if (const auto* choice = dyn_cast<clang::IfStmt>(stmt)) {
      if (Surely(choice->getCond())) return true;
      if (bool taken = false;
          choice->getCond()->EvaluateAsBooleanCondition(taken, bench_.kernel.context)) {
        return Surely(taken ? choice->getThen() : choice->getElse());
      }
      return Surely(choice->getThen()) && Surely(choice->getElse());
    }
    if (const Loop loop = AsLoop(stmt); loop.body != nullptr) {
      return Surely(loop.tests_first && loop.condition != nullptr ? loop.condition : loop.body);
    }
    if (bench_.instance.branches.count(stmt) != 0) return Surely(*stmt->child_begin());
    if (isa<clang::UnaryExprOrTypeTraitExpr, clang::BinaryConditionalOperator>(stmt)) return false;
    return SurelyAfter(stmt, nullptr);
  }

  // The same for the children of `parent` that follow `previous`, or for all of them.
  bool SurelyAfter(const Stmt* parent, const Stmt* previous) const {
    for (const Stmt* child : parent->children()) {
      if (previous != nullptr) {
        if (child == previous) previous = nullptr;
      } else if (child != nullptr) {
        if (Surely(child)) return true;
        if (!JumpsOutOf(child).empty()) return false;
      }
    }
    return false;
  }

  static bool EndsWith(const Stmt* stmt, const Stmt* jump) {
    const auto* block = llvm::dyn_cast_or_null<clang::CompoundStmt>(stmt);
    return block != nullptr ? EndsWith(block->body_back(), jump) : stmt == jump;
  }

  bool Vote(const Stmt* branch) {
    const auto* choice = dyn_cast<clang::IfStmt>(branch);
    const Loop loop = AsLoop(branch);
    if (choice == nullptr && loop.body == nullptr) return false;

    Hook hook = {.form = Form::kVote};
    if (choice != nullptr) {
      hook.forced = Surely(choice->getThen());
      hook.certain = hook.forced || Surely(choice->getElse());
    } else {
      hook.certain = Surely(loop.body);
    }
    const Stmt* scope = branch;  // Where the items come together again.
    const std::vector<const Stmt*> jumps = JumpsOutOf(branch);
    const bool just_jumps =
        choice != nullptr && jumps.size() == 1 && !isa<clang::GotoStmt>(jumps[0]) &&
        (EndsWith(choice->getThen(), jumps[0]) || EndsWith(choice->getElse(), jumps[0]));
    if (JumpsPastMeeting(branch)) {
      if (!just_jumps && !hook.certain) return false;
      if (just_jumps) {
        scope = Target(jumps[0]);
        hook.certain |= bench_.InBlock(branch) && SurelyAfter(Parent(branch), branch);
        // Staying spoils the fewest results, but staying in a loop might never end.
        hook.forced = EndsWith(choice->getThen(), jumps[0]) == (EnclosingLoop(branch) != nullptr);
      }
    }

    const clang::Expr* condition = choice != nullptr ? choice->getCond() : loop.condition;
    const Branch& facts = bench_.instance.branches.find(branch)->second;
    hook.meeting = FirstMeetingFrom(condition);
    const bool certain = hook.certain;
    const int number = bench_.Add(std::move(hook), condition, facts.condition | facts.control);
    bench_.kernel.sites[{&bench_.instance, condition}] = number;
    bench_.edits.Wrap(condition, Workbench::Open(number) + ", (", ") ? 1 : 0)");
    return certain || Rejoin(scope, absl::StrCat("clsan_rejoin_", number, "(clsan)"));
  }

  int FirstMeetingFrom(const Stmt* place) const {
    for (const auto& [call, hook] : hooks_) {
      if (After(call, place)) return hook;
    }
    return hooks_.empty() ? -1 : hooks_.back().second;
  }

  // Puts `call` on every way out of `scope`.
  bool Rejoin(const Stmt* scope, const std::string& call) {
    if (scope == body_ && &bench_.instance == bench_.kernel.flow.entry) return true;
    for (const Stmt* jump : JumpsOutOf(scope)) {
      bench_.edits.Wrap(jump, absl::StrCat("if (", call, ", 0) {} else "), "");
    }
    if (isa<clang::CompoundStmt>(scope)) {
      bench_.edits.WrapInside(scope, "", call + ";");
      return true;
    }
    const Stmt* parent = Parent(scope);
    if (!bench_.InBlock(isa<clang::AttributedStmt>(parent) ? parent : scope)) return false;
    bench_.edits.Wrap(scope, "", absl::StrCat("; ", call, ";"));
    return true;
  }

  Workbench& bench_;
  const Stmt* const body_;
  std::map<const Stmt*, Meets> meetings_;
  std::vector<std::pair<const Stmt*, int>> hooks_;  // Of the meetings that have one.
  std::vector<const Stmt*> votes_;
};

// Whether an atomic operation can order the plain accesses around it.
bool Publishes(const Workbench& bench, const clang::CallExpr* call, const Builtin& atomic) {
  const std::string name = call->getDirectCallee()->getNameAsString();
  if (!absl::EndsWith(name, "_explicit")) return atomic.orders;
  return llvm::any_of(call->arguments(), [&](const clang::Expr* argument) {
    constexpr int64_t kRelaxed = 0;
    return absl::StrContains(argument->getType().getAsString(), "memory_order") &&
           ConstantOf(bench.kernel.context, argument) != kRelaxed;
  });
}

// Whether a loop may go on until the result of `call` is right, as one that takes a lock does.
bool IsSpunOn(const Workbench& bench, const clang::CallExpr* call, const Builtin& atomic) {
  // A loop that counts, or swaps in a value computed from the old one, waits for nobody.
  const auto operand =
      call->getNumArgs() > 1 ? ConstantOf(bench.kernel.context, call->getArg(1)) : std::nullopt;
  const bool takes_lock = atomic.exchanges && operand.has_value();
  const bool polls = atomic.action == Action::kAtomicRead || operand == 0;
  for (const Stmt* at = call; at != nullptr; at = bench.parents.getParent(at)) {
    const Loop loop = AsLoop(at);
    if (loop.body == nullptr) continue;
    const auto branch = bench.instance.branches.find(at);
    const bool open_ended = branch == bench.instance.branches.end() ||
                            (branch->second.condition & kData) != 0 ||
                            ConstantOf(bench.kernel.context, loop.condition).has_value();
    if (open_ended && (takes_lock || polls)) return true;
  }
  return false;
}

}  // namespace

void HookSynchronisation(Workbench& bench) {
  KernelWork& kernel = bench.kernel;
  Voter voter(bench);
  for (const auto& [call, callee] : bench.instance.calls)
    voter.MeetAt(call, kernel.meets.at(callee));
  for (const auto& [call, taint] : bench.instance.builtins) {
    const Builtin builtin = *BuiltinOf(call);
    Hook hook = {.builtin = call->getDirectCallee()->getNameAsString()};
    kernel.has_outlet |= builtin.kind == Builtin::kHarmless || builtin.kind == Builtin::kPerItem ||
                         builtin.kind == Builtin::kCollective ||
                         builtin.kind == Builtin::kImageWrite;
    switch (builtin.kind) {
      case Builtin::kBarrier:
        hook.form = Form::kBarrier;
        hook.types = {"void", "uint", "memory_scope"};
        hook.types.resize(call->getNumArgs() + 1);
        bench.Redirect(call, voter.AddMeeting(std::move(hook), call, taint));
        break;
      case Builtin::kWait:
      case Builtin::kCollective:
        hook.form = builtin.kind == Builtin::kWait ? Form::kWait : Form::kCollective;
        bench.edits.Wrap(call, "((" + voter.AddMeeting(std::move(hook), call, taint) + "), ", "))");
        break;
      case Builtin::kCopy:
        voter.MeetAt(call, Meets::kSurely);
        break;
      case Builtin::kSubGroupBarrier:
        kernel.plan.orders_by_sub_group = true;
        break;
      case Builtin::kFence:
        kernel.has_fence = true;
        break;
      case Builtin::kAtomic:
        kernel.has_atomic = true;
        kernel.has_fence |= Publishes(bench, call, builtin);
        kernel.has_fence |= IsSpunOn(bench, call, builtin);
        break;
      default:
        break;
    }
  }
  kernel.meets[&bench.instance] = voter.Run();
}

}  // namespace clsan::kernels
