// The part of the interpreter that follows loops and switches.
#include <memory>
#include <set>
#include <utility>

#include "kernels/rewriter/interpreter.h"

namespace clsan::kernels {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// Whether `stmt` holds one of these kinds of node.
template <typename... Kinds>
bool Holds(const clang::Stmt* stmt) {
  bool found = false;
  ForEachNode(stmt, [&](const clang::Stmt* node) { found |= isa<Kinds...>(node); });
  return found;
}

// The lvalue that `node` assigns, increments or decrements, or null.
const clang::Expr* Modified(const clang::Stmt* node) {
  const auto* unary = dyn_cast<clang::UnaryOperator>(node);
  const auto* binary = dyn_cast<clang::BinaryOperator>(node);
  if (unary != nullptr && unary->isIncrementDecrementOp()) return unary->getSubExpr();
  return binary != nullptr && binary->isAssignmentOp() ? binary->getLHS() : nullptr;
}

}  // namespace

// Finds none unless the loop has the form for (...; a < b; i += c), with c the same throughout.
Interpreter::Counter Interpreter::FindCounter(const clang::Stmt* stmt, const Loop& loop) {
  if (loop.step == nullptr || loop.condition == nullptr || frame_.has_goto) return {};
  const auto* test = dyn_cast<clang::BinaryOperator>(loop.condition->IgnoreParenImpCasts());
  const clang::Expr* target = Modified(loop.step);
  if (test == nullptr || !test->isRelationalOp() || target == nullptr ||
      !isa<clang::DeclRefExpr>(target->IgnoreParens()) || !target->getType()->isIntegerType() ||
      context_.getIntWidth(target->getType()) < 32) {
    return {};
  }
  const clang::VarDecl* variable = RootVariable(target);
  std::multiset<const clang::VarDecl*> assigned;
  for (const clang::Stmt* part : {loop.body, static_cast<const clang::Stmt*>(loop.condition),
                                  static_cast<const clang::Stmt*>(loop.step)}) {
    ForEachNode(part, [&](const clang::Stmt* node) {
      if (const clang::Expr* modified = Modified(node)) assigned.insert(RootVariable(modified));
    });
  }
  if (assigned.count(variable) != 1 || !frame_.variables.contains(variable)) return {};

  Formula step;
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(loop.step)) {
    step = Constant(unary->isIncrementOp() ? 1 : -1);
  } else {
    const auto* binary = llvm::cast<clang::BinaryOperator>(loop.step);
    const bool adds = binary->getOpcode() == clang::BO_AddAssign;
    bool steady = adds || binary->getOpcode() == clang::BO_SubAssign;
    ForEachNode(binary->getRHS(), [&](const clang::Stmt* node) {
      const auto* reference = dyn_cast<clang::DeclRefExpr>(node);
      const clang::VarDecl* used = reference != nullptr ? RootVariable(reference) : nullptr;
      steady &= used == nullptr || !assigned.contains(used);
    });
    if (steady) step = Product(Evaluate(binary->getRHS()).formula, Constant(adds ? 1 : -1));
  }
  const int iteration =
      iterations_.try_emplace({frame_.instance, stmt}, kIteration + iterations_.size())
          .first->second;
  Formula formula = Sum(frame_.variables[variable]->formula, Product(step, Variable(iteration)));
  if (!formula) return {};
  return {variable, iteration, std::move(formula)};
}

// Goes back to what was known before a loop or a switch.
void Interpreter::LeaveBreakable(const clang::Stmt* stmt, Guards guards, int jumps) {
  const bool escapes = Holds<clang::ReturnStmt>(stmt) ||
                       (isa<clang::SwitchStmt>(stmt) && Holds<clang::ContinueStmt>(stmt));
  guards.sufficient &= !escapes;
  frame_.guards = std::move(guards);
  frame_.jumps = jumps + (escapes ? 1 : 0);
}

void Interpreter::ExecuteLoop(const clang::Stmt* stmt, const Loop& loop) {
  Execute(loop.init);
  const Counter counter = FindCounter(stmt, loop);
  const Guards guards = frame_.guards;
  const int jumps = frame_.jumps;
  const bool runs_through =
      counter.variable != nullptr && !Holds<clang::BreakStmt, clang::ReturnStmt>(loop.body);
  const Variables entry = frame_.variables;
  Exit breaks;
  Exit continues;
  const Taint outer = std::exchange(frame_.outer, Control());
  const Taint branch = std::exchange(frame_.branch, 0);
  Exit* const outer_breaks = std::exchange(frame_.breaks, &breaks);
  Exit* const outer_continues = std::exchange(frame_.continues, &continues);

  // Among the items still in the loop, its own condition makes no variable differ.
  const auto test = [&] {
    breaks.taint |= Test(stmt, loop.condition);
    JoinInto(breaks.variables, frame_.variables);
  };
  Variables head = entry;
  for (bool again = true; again && flow_.failure.empty();) {
    const Taint control = Control();
    frame_.variables = head;
    frame_.guards = guards;
    frame_.guards.sufficient = false;
    if (counter.variable != nullptr) {
      std::shared_ptr<const Value>& slot = frame_.variables[counter.variable];
      slot = std::make_shared<Value>(Value{.taint = slot->taint, .formula = counter.formula});
    }
    if (loop.tests_first) {
      test();
      frame_.guards.sufficient = guards.sufficient && runs_through;
      Assume(loop.condition, true);
      if (frame_.guards.comparisons.size() > guards.comparisons.size()) {
        frame_.guards.comparisons.back().loop = counter.iteration;
      }
    }
    Execute(loop.body);
    frame_.guards = guards;
    frame_.guards.sufficient = false;
    JoinInto(frame_.variables, continues.variables, continues.taint);
    continues = {};
    Execute(loop.step);
    if (!loop.tests_first) test();
    again = JoinInto(head, frame_.variables) || Control() != control;
  }
  frame_.variables = std::move(breaks.variables);
  TaintAssigned(frame_.variables, entry, breaks.taint);
  LeaveBreakable(stmt, guards, jumps);
  frame_.outer = outer;
  frame_.branch = branch;
  frame_.breaks = outer_breaks;
  frame_.continues = outer_continues;
}

void Interpreter::ExecuteSwitch(const clang::SwitchStmt* stmt) {
  const Taint choice = Test(stmt, stmt->getCond());
  const Variables entry = frame_.variables;
  Exit breaks = {entry, choice | (frame_.breaks != nullptr ? frame_.breaks->taint : 0)};
  Exit* const outer_breaks = std::exchange(frame_.breaks, &breaks);
  const Variables* const outer_switch = std::exchange(frame_.at_switch, &entry);
  const Guards guards = frame_.guards;
  const int jumps = frame_.jumps;
  Guards inside = guards;
  inside.sufficient = false;
  const Guards* const outer_guards = std::exchange(frame_.guards_at_switch, &inside);
  frame_.guards = inside;
  Execute(stmt->getBody());
  LeaveBreakable(stmt, guards, jumps);
  frame_.guards_at_switch = outer_guards;
  JoinInto(frame_.variables, breaks.variables);
  TaintAssigned(frame_.variables, entry, breaks.taint);
  frame_.breaks = outer_breaks;
  frame_.at_switch = outer_switch;
}

}  // namespace clsan::kernels
