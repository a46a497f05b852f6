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

Value Geometry(Symbol symbol, const Value& dimension) {
  Value value = {.taint = dimension.taint};
  if (symbol == kLocalId || symbol == kGlobalId) value.taint |= kVarying;
  if (symbol == kGroupId || symbol == kGlobalId) value.taint |= kWhichGroup;
  if (symbol != kGlobalId && symbol != kGlobalSize && symbol != kGlobalOffset) {
    value.taint |= kGroups;
  }
  if (const auto constant = AsConstant(dimension.formula); constant && *constant < 3) {
    value.formula = Variable(symbol + static_cast<int>(*constant));
  }
  return value;
}

}  // namespace

Flow FollowValues(const clang::FunctionDecl& kernel) { return Interpreter(kernel).Run(); }

Flow Interpreter::Run() && {
  const std::vector<Value> arguments = KernelArguments();
  std::map<int, Value> before;
  do {
    before = contents_;
    known_.clear();
    iterations_.clear();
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
  Guards guards = frame_.guards;
  if (flow_.instances.size() > kMaxPreciseInstances) {
    guards = {.sufficient = false};
    for (Value& argument : arguments) argument.formula.reset();
  }
  const Taint control = Control();
  const auto [slot, added] = known_.try_emplace({&function, control, arguments, guards});
  if (!added) return slot->second;
  Instance& instance = flow_.instances.emplace_back();
  slot->second = &instance;
  instance.function = &function;
  FindObjects(function);
  if (!active_.insert(&function).second) flow_.failure = "it is recursive";

  Frame caller =
      std::exchange(frame_, {.instance = &instance, .guards = std::move(guards), .outer = control});
  for (size_t i = 0; i < std::min<size_t>(arguments.size(), function.getNumParams()); ++i) {
    Define(*function.getParamDecl(i), arguments[i]);
  }
  // A goto can lead anywhere: then values only accumulate, and every condition governs everything.
  frame_.has_goto = with_goto_.contains(&function);
  frame_.guards.sufficient &= !frame_.has_goto;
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

Value Interpreter::EvaluateCall(const clang::CallExpr* call) {
  std::vector<Value> arguments;
  for (const clang::Expr* argument : call->arguments()) arguments.push_back(Evaluate(argument));
  if (const auto builtin = BuiltinOf(call)) return EvaluateBuiltin(call, *builtin, arguments);

  const clang::FunctionDecl* callee = call->getDirectCallee();
  if (callee == nullptr || !callee->hasBody(callee)) {
    flow_.failure = "it calls a function whose source is not in the program";
  }
  if (!flow_.failure.empty()) return {};
  const Instance* instance = Call(*callee, std::move(arguments));
  frame_.instance->calls[call] = instance;
  return instance->result;
}

Value Interpreter::EvaluateBuiltin(const clang::CallExpr* call, const Builtin& builtin,
                                   const std::vector<Value>& arguments) {
  Value result;
  for (const Value& argument : arguments) result.taint |= argument.taint;
  frame_.instance->builtins[call] = result.taint | Control();
  const size_t last = arguments.size() - 1;
  const Value inputs = result;
  const auto access = [&](size_t index, Action action, const Value& pointer) {
    const Place place = {.value = pointer};
    Record(call, call->getArg(index), action, place);
    if (Reads(action)) result.taint |= Load(place, context_.IntTy).taint;
    if (Writes(action)) Store(place, inputs);
  };
  const auto element = [&] {
    const uint64_t size = SizeOf(context_, call->getArg(last)->getType()->getPointeeType());
    return Advance(arguments[last], arguments[last - 1], size * builtin.stride);
  };
  const auto with_all_arguments = [&](size_t index) {
    return Value{.taint = inputs.taint, .targets = arguments[index].targets};
  };

  switch (builtin.kind) {
    case Builtin::kGeometry:
      return Geometry(builtin.symbol, arguments[0]);
    case Builtin::kCast:
      return arguments[0];
    case Builtin::kAtomic:
      access(0, builtin.action, arguments[0]);
      if (arguments.size() > 1 && call->getArg(1)->getType()->isPointerType()) {
        access(1, Action::kUpdate, arguments[1]);
        Store({.value = arguments[1]}, {.taint = kData | kVarying});
      }
      return Unknown();
    case Builtin::kVectorLoad:
    case Builtin::kVectorStore:
      access(last, builtin.kind == Builtin::kVectorLoad ? Action::kRead : Action::kWrite,
             element());
      break;
    case Builtin::kSecondResult:
      access(last, Action::kWrite, arguments[last]);
      break;
    case Builtin::kCopy:
      access(0, Action::kWrite, with_all_arguments(0));
      access(1, Action::kRead, with_all_arguments(1));
      break;
    case Builtin::kImageRead:
      access(0, Action::kRead, with_all_arguments(0));
      break;
    case Builtin::kImageWrite:
      access(0, Action::kWrite, {arguments[0].taint | arguments[1].taint, arguments[0].targets});
      break;
    case Builtin::kImageQuery:
      for (const int target : arguments[0].targets) {
        result.taint |= target >= 0 ? ParameterTaint(flow_.objects[target].parameter) : kData;
      }
      break;
    case Builtin::kCollective:
    case Builtin::kPerItem:
      result.taint |= kVarying | kGroups | kWhichGroup;
      [[fallthrough]];
    case Builtin::kOther:
      for (size_t i = 0; i < arguments.size(); ++i) {
        const clang::QualType type = call->getArg(i)->getType();
        if (!type->isPointerType() && !type->isImageType()) continue;
        const bool is_const = type->isPointerType() && type->getPointeeType().isConstQualified();
        access(i, is_const ? Action::kRead : Action::kUpdate, with_all_arguments(i));
        Escape(arguments[i]);
        result = Unknown();
      }
      if (const std::string name = call->getDirectCallee()->getNameAsString();
          name == "mul24" || name == "mad24") {
        result.formula = Product(arguments[0].formula, arguments[1].formula);
        if (name == "mad24") result.formula = Sum(result.formula, arguments[2].formula);
      }
      break;
    default:
      break;
  }
  return result;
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

void Interpreter::Assume(const clang::Expr* condition, bool truth) {
  if (condition != nullptr && !frame_.has_goto) {
    frame_.guards.Assume(condition, truth, operands_);
  } else {
    frame_.guards.sufficient = false;
  }
}

void Interpreter::Either(const clang::Expr* condition, Taint choice,
                         llvm::function_ref<void()> if_true, llvm::function_ref<void()> if_false) {
  const Taint branch = std::exchange(frame_.branch, frame_.branch | choice);
  const int jumps = frame_.jumps;
  Guards before = frame_.guards;
  Assume(condition, false);
  Guards guards = std::exchange(frame_.guards, before);
  Assume(condition, true);
  Variables variables = frame_.variables;
  if_true();
  std::swap(variables, frame_.variables);
  std::swap(guards, frame_.guards);
  if_false();
  JoinInto(frame_.variables, variables, choice);
  frame_.branch = branch;

  // If one side has jumped away, what was known on the other stays known.
  if (guards.reachable && frame_.guards.reachable) {
    before.sufficient &= frame_.jumps == jumps;
    frame_.guards = std::move(before);
  } else if (guards.reachable) {
    frame_.guards = std::move(guards);
  }
}

void Interpreter::Jump() {
  ++frame_.jumps;
  frame_.guards.reachable = frame_.guards.sufficient = false;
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
        choice->getCond(), Test(choice, choice->getCond()), [&] { Execute(choice->getThen()); },
        [&] { Execute(choice->getElse()); });
  } else if (const Loop loop = AsLoop(stmt); loop.body != nullptr) {
    ExecuteLoop(stmt, loop);
  } else if (const auto* selection = dyn_cast<clang::SwitchStmt>(stmt)) {
    ExecuteSwitch(selection);
  } else if (const auto* label = dyn_cast<clang::SwitchCase>(stmt)) {
    JoinInto(frame_.variables, *frame_.at_switch);
    frame_.guards = *frame_.guards_at_switch;
    Execute(label->getSubStmt());
  } else if (isa<clang::BreakStmt, clang::ContinueStmt>(stmt)) {
    Exit& exit = isa<clang::BreakStmt>(stmt) ? *frame_.breaks : *frame_.continues;
    JoinInto(exit.variables, frame_.variables);
    exit.taint |= frame_.branch | frame_.breaks->taint;
    if (frame_.continues != nullptr) exit.taint |= frame_.continues->taint;
    Jump();
  } else if (const auto* leave = dyn_cast<clang::ReturnStmt>(stmt)) {
    const Value value = leave->getRetValue() != nullptr ? Evaluate(leave->getRetValue()) : Value();
    Value& result = frame_.instance->result;
    // Only a second way out makes the result depend on which is taken.
    result = std::exchange(frame_.has_returned, true) ? Join(result, value, Control()) : value;
    if (frame_.continues != nullptr) result.formula.reset();
    frame_.returned |= Control();
    Jump();
  } else {
    for (const clang::Stmt* child : stmt->children()) Execute(child);
  }
}

}  // namespace clsan::kernels
