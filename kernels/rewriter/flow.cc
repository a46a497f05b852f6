#include "kernels/rewriter/flow.h"

#include <memory>
#include <utility>

#include "kernels/rewriter/interpreter.h"

namespace clsan::kernels {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr int64_t kMaxSteps = 3'000'000;
// Beyond this many instances, calls that differ only in formulas share one.
constexpr size_t kMaxPreciseInstances = 200;

}  // namespace

Flow FollowValues(const clang::FunctionDecl& kernel) { return Interpreter(kernel).Run(); }

Flow Interpreter::Run() && {
  const std::vector<Value> arguments = KernelArguments();
  std::map<int, Value> before;
  do {
    before = contents_;
    known_.clear();
    flow_.instances.clear();
    flow_.entry = Call(kernel_, arguments);
  } while (contents_ != before && flow_.failure.empty());
  return std::move(flow_);
}

std::vector<Value> Interpreter::KernelArguments() {
  std::vector<Value> arguments;
  for (const clang::ParmVarDecl* parameter : kernel_.parameters()) {
    const int index = static_cast<int>(arguments.size());
    const clang::QualType type = parameter->getType();
    Value& value = arguments.emplace_back();
    if (type->isPointerType() || type->isImageType()) {
      const clang::QualType element = type->isImageType() ? type : type->getPointeeType();
      const int object =
          AddObject(*parameter, type->isImageType() ? Space::kImage : SpaceOf(element), element);
      flow_.objects[object].parameter = index;
      flow_.objects[object].tracks_unset = true;
      value = {.targets = {object}, .formula = Constant(0)};
    } else {
      value.taint = IsOpaque(type) ? kData : ParameterTaint(index);
      if (type->isIntegerType()) value.formula = Variable(kParameter + index);
      if (type->isRecordType()) value.targets = {kAnywhere};
    }
  }
  return arguments;
}

int Interpreter::AddObject(const clang::VarDecl& variable, Space space, clang::QualType element) {
  flow_.objects.push_back({.name = variable.getNameAsString(),
                           .space = space,
                           .element_size = std::max<uint64_t>(
                               1, SizeOf(context_, context_.getBaseElementType(element)))});
  return static_cast<int>(flow_.objects.size()) - 1;
}

void Interpreter::FindObjects(const clang::FunctionDecl& function) {
  if (!scanned_.insert(&function).second) return;
  ForEachNode(function.getBody(), [&](const clang::Stmt* node) {
    const auto* unary = dyn_cast<clang::UnaryOperator>(node);
    const auto* cast = dyn_cast<clang::CastExpr>(node);
    if (unary != nullptr && unary->getOpcode() == clang::UO_AddrOf) {
      addressed_.insert(RootVariable(unary->getSubExpr()));
    } else if (cast != nullptr && cast->getCastKind() == clang::CK_ArrayToPointerDecay) {
      addressed_.insert(RootVariable(cast->getSubExpr()));
    } else if (isa<clang::GotoStmt>(node)) {
      with_goto_.insert(&function);
    } else if (isa<clang::BlockExpr>(node)) {
      flow_.failure = "it uses blocks";
    } else if (isa<clang::AsmStmt>(node)) {
      flow_.failure = "it has inline assembly";
    }
  });
}

// Has no targets for a variable that is not in memory.
Value Interpreter::AddressOf(const clang::VarDecl& variable) {
  const clang::QualType type = variable.getType();
  const Space space = SpaceOf(type);
  if (space == Space::kPrivate && !addressed_.contains(&variable)) return {};
  if (space == Space::kGlobal && !type.isConstant(context_)) {
    flow_.refusal = "it uses the program-scope variable '" + variable.getNameAsString() + "'";
    return {.targets = {kAnonymous}};
  }
  if (IsOpaque(type) || type->isIncompleteType()) return {.targets = {kAnonymous}};

  const auto [slot, added] = flow_.variable_objects.try_emplace(variable.getCanonicalDecl());
  if (added) {
    slot->second = AddObject(variable, space, type);
    Object& object = flow_.objects.back();
    object.size = SizeOf(context_, type);
    object.tracks_unset = !isa<clang::ParmVarDecl>(variable) && !variable.hasInit() &&
                          (space == Space::kPrivate || space == Space::kLocal);
  }
  return {.targets = {slot->second}, .formula = Constant(0)};
}

const Instance* Interpreter::Call(const clang::FunctionDecl& function,
                                  std::vector<Value> arguments) {
  if (flow_.instances.size() > kMaxPreciseInstances) {
    for (Value& argument : arguments) argument.formula.reset();
  }
  const Taint control = Control();
  const auto [slot, added] = known_.try_emplace({&function, control, arguments});
  if (!added) return slot->second;
  Instance& instance = flow_.instances.emplace_back();
  slot->second = &instance;
  instance.function = &function;
  FindObjects(function);
  if (!active_.insert(&function).second) flow_.failure = "it is recursive";

  Frame caller = std::exchange(frame_, {.instance = &instance, .outer = control});
  for (size_t i = 0; i < std::min<size_t>(arguments.size(), function.getNumParams()); ++i) {
    Define(*function.getParamDecl(i), arguments[i]);
  }
  // A goto can lead anywhere: then values only accumulate, and every condition governs everything.
  frame_.has_goto = with_goto_.contains(&function);
  for (bool again = true; again && flow_.failure.empty();) {
    Variables before = frame_.variables;
    const Taint control_before = Control();
    Execute(function.getBody());
    again = frame_.has_goto && (JoinInto(before, frame_.variables) || Control() != control_before);
  }
  frame_ = std::move(caller);
  active_.erase(&function);
  return &instance;
}

Taint Interpreter::Control() const {
  Taint taint = frame_.outer | frame_.branch | frame_.returned;
  if (frame_.breaks != nullptr) taint |= frame_.breaks->taint;
  if (frame_.continues != nullptr) taint |= frame_.continues->taint;
  return taint;
}

void Interpreter::Define(const clang::VarDecl& variable, const Value& value) {
  Value address = AddressOf(variable);
  if (address.targets.empty()) {
    Store({.kind = Place::kVariable, .variable = &variable}, value);
  } else {
    Store({.value = std::move(address)}, value);
  }
}

Taint Interpreter::Test(const clang::Stmt* stmt, const clang::Expr* condition) {
  if (condition == nullptr) return 0;
  const Taint taint = Evaluate(condition).taint;
  frame_.instance->branches[stmt] = {taint, Control()};
  if (frame_.has_goto) frame_.returned |= taint;
  return taint;
}

void Interpreter::Either(Taint choice, llvm::function_ref<void()> one,
                         llvm::function_ref<void()> other) {
  const Taint branch = std::exchange(frame_.branch, frame_.branch | choice);
  Variables variables = frame_.variables;
  one();
  std::swap(variables, frame_.variables);
  other();
  JoinInto(frame_.variables, variables, choice);
  frame_.branch = branch;
}

void Interpreter::Execute(const clang::Stmt* stmt) {
  if (++steps_ > kMaxSteps) flow_.failure = "it is too large to analyse";
  if (stmt == nullptr || !flow_.failure.empty()) return;

  if (const auto* expr = dyn_cast<clang::Expr>(stmt)) {
    Evaluate(expr);
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(declaration);
      if (variable == nullptr) continue;
      if (SpaceOf(variable->getType()) == Space::kPrivate) {
        Define(*variable,
               variable->hasInit() ? Evaluate(variable->getInit()) : Value{.unset = true});
      } else if (frame_.instance->function != &kernel_ && !variable->isStaticLocal() &&
                 !variable->hasExternalStorage()) {
        flow_.refusal = "it calls a kernel that declares local or constant variables";
      }
    }
  } else if (const auto* choice = dyn_cast<clang::IfStmt>(stmt)) {
    Either(
        Test(choice, choice->getCond()), [&] { Execute(choice->getThen()); },
        [&] { Execute(choice->getElse()); });
  } else if (const Loop loop = AsLoop(stmt); loop.body != nullptr) {
    ExecuteLoop(stmt, loop);
  } else if (const auto* selection = dyn_cast<clang::SwitchStmt>(stmt)) {
    ExecuteSwitch(selection);
  } else if (const auto* label = dyn_cast<clang::SwitchCase>(stmt)) {
    JoinInto(frame_.variables, *frame_.at_switch);
    Execute(label->getSubStmt());
  } else if (isa<clang::BreakStmt, clang::ContinueStmt>(stmt)) {
    Exit& exit = isa<clang::BreakStmt>(stmt) ? *frame_.breaks : *frame_.continues;
    JoinInto(exit.variables, frame_.variables);
    exit.taint |= frame_.branch | frame_.breaks->taint;
    if (frame_.continues != nullptr) exit.taint |= frame_.continues->taint;
  } else if (const auto* leave = dyn_cast<clang::ReturnStmt>(stmt)) {
    const Value value = leave->getRetValue() != nullptr ? Evaluate(leave->getRetValue()) : Value();
    Value& result = frame_.instance->result;
    // Only a second way out makes the result depend on which is taken.
    result = std::exchange(frame_.has_returned, true) ? Join(result, value, Control()) : value;
    frame_.returned |= Control();
  } else {
    for (const clang::Stmt* child : stmt->children()) Execute(child);
  }
}

void Interpreter::ExecuteLoop(const clang::Stmt* stmt, const Loop& loop) {
  Execute(loop.init);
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
    if (loop.tests_first) test();
    Execute(loop.body);
    JoinInto(frame_.variables, continues.variables, continues.taint);
    continues = {};
    Execute(loop.step);
    if (!loop.tests_first) test();
    again = JoinInto(head, frame_.variables) || Control() != control;
  }
  frame_.variables = std::move(breaks.variables);
  TaintAssigned(frame_.variables, entry, breaks.taint);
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
  Execute(stmt->getBody());
  JoinInto(frame_.variables, breaks.variables);
  TaintAssigned(frame_.variables, entry, breaks.taint);
  frame_.breaks = outer_breaks;
  frame_.at_switch = outer_switch;
}

}  // namespace clsan::kernels
