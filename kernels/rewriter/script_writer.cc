#include "kernels/rewriter/script_writer.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "clang/AST/ExprCXX.h"

namespace clsan::kernels {
namespace {

using clang::Expr;
using clang::QualType;
using llvm::dyn_cast;
using llvm::isa;

constexpr size_t kMaxSteps = 20'000;

Step Number(int64_t number) { return {Op::kConstant, number}; }
Step Read(int variable) { return {Op::kVariable, variable}; }
Step Assign(int variable, Step value) { return {Op::kAssign, variable, {std::move(value)}}; }

// Keeps only the effects of `steps`. Its value is unknown.
Step Effects(std::vector<Step> steps) {
  Step effects;
  for (Step& step : steps) {
    if (HasEffect(step.op)) {
      effects.operands.push_back(std::move(step));
    } else {
      std::ranges::move(Effects(std::move(step.operands)).operands,
                        std::back_inserter(effects.operands));
    }
  }
  return effects;
}

Step Then(std::vector<Step> before, Step value) {
  Step last = Effects(std::move(before));
  last.op = Op::kLast;
  last.operands.push_back(std::move(value));
  return last;
}

size_t Count(const Step& step) {
  size_t count = 1;
  for (const Step& operand : step.operands) count += Count(operand);
  return count;
}

class ScriptWriter {
 public:
  explicit ScriptWriter(const KernelWork& kernel) : kernel_(kernel), context_(kernel.context) {}

  Script Write() && {
    const Instance& entry = *kernel_.flow.entry;
    std::vector<Step> steps;
    for (const clang::ParmVarDecl* parameter : entry.function->parameters()) {
      const int index = static_cast<int>(steps.size());
      const int object = kernel_.plan.parameters[index].object;
      steps.push_back(Define(*parameter, object >= 0 ? Number(StartOf(object))
                                                     : Step{Op::kSymbol, kParameter + index}));
    }
    steps.push_back({Op::kCall, RoutineOf(entry)});
    script_.routines.push_back(Effects(std::move(steps)));
    size_t count = 0;
    for (const Step& routine : script_.routines) count += Count(routine);
    return expressible_ && count <= kMaxSteps ? std::move(script_) : Script();
  }

 private:
  int RoutineOf(const Instance& instance) {
    if (const auto it = routines_.find(&instance); it != routines_.end()) return it->second;
    const Instance* const caller = std::exchange(instance_, &instance);
    Step body = Effects({Translate(instance.function->getBody())});
    instance_ = caller;
    script_.routines.push_back(std::move(body));
    return routines_[&instance] = static_cast<int>(script_.routines.size()) - 1;
  }

  bool IsFollowed(QualType type) const {
    return type->isPointerType() ? SpaceOf(type->getPointeeType()) != Space::kGlobal
                                 : type->isIntegerType() && context_.getIntWidth(type) <= 64;
  }

  // The variable that stands for a declaration, or for a function's result.
  int VariableFor(const clang::Decl* declaration) {
    const auto [slot, added] = variables_.try_emplace(declaration, script_.variables);
    script_.variables += added ? 1 : 0;
    return slot->second;
  }

  // Empty for what is in memory, or is not followed.
  std::optional<int> VariableOf(const clang::VarDecl* variable) {
    if (variable == nullptr || !IsFollowed(variable->getType()) ||
        SpaceOf(variable->getType()) != Space::kPrivate ||
        kernel_.flow.variable_objects.contains(variable->getCanonicalDecl())) {
      return std::nullopt;
    }
    return VariableFor(variable);
  }

  std::optional<int> VariableOf(const Expr* lvalue) {
    const auto* reference = dyn_cast<clang::DeclRefExpr>(lvalue->IgnoreParens());
    return VariableOf(reference != nullptr ? RootVariable(reference) : nullptr);
  }

  Step Define(const clang::VarDecl& declaration, Step value) {
    const std::optional<int> variable = VariableOf(&declaration);
    return variable ? Assign(*variable, std::move(value)) : Effects({std::move(value)});
  }

  Step Compute(Op op, QualType type, Step left, Step right) const {
    const bool known = IsFollowed(type) && left.op != Op::kUnknown && right.op != Op::kUnknown;
    Step step = {op, 0, {std::move(left), std::move(right)}};
    if (!known) return Effects(std::move(step.operands));
    if (type->isPointerType()) return step;
    step.bits = static_cast<int>(context_.getTypeSize(type));
    step.is_signed = type->isSignedIntegerOrEnumerationType();
    return step;
  }

  Step Not(Step value) const {
    return Compute(Op::kEqual, context_.LongTy, std::move(value), Number(0));
  }

  Step Convert(Step value, QualType type) const {
    if (type->isBooleanType()) return Not(Not(std::move(value)));
    return Compute(Op::kAdd, type, std::move(value), Number(0));
  }

  Step Advance(Step pointer, Step index, int64_t step) const {
    return Compute(Op::kAdd, context_.LongTy, std::move(pointer),
                   Compute(Op::kMultiply, context_.LongTy, std::move(index), Number(step)));
  }

  int64_t StrideOf(QualType pointer) const {
    return static_cast<int64_t>(SizeOf(context_, pointer->getPointeeType()));
  }

  // Passes `value` to the hook at `site`, if that is one to rehearse.
  Step Hooked(Op op, const Expr* site, Step value) const {
    const auto it = kernel_.sites.find({instance_, site});
    if (it == kernel_.sites.end()) return value;
    const auto is_own = [&](int object) { return IsGroupsOwn(kernel_.plan.objects[object]); };
    if (op == Op::kAccess && std::ranges::none_of(kernel_.plan.hooks[it->second].objects, is_own))
      return value;
    return {op, it->second, {std::move(value)}};
  }

  Step Address(const Expr* lvalue) {
    lvalue = lvalue->IgnoreParens();
    const auto base = [&](const Expr* expr) {
      return expr->getType()->isPointerType() ? Translate(expr) : Address(expr);
    };
    if (const auto* reference = dyn_cast<clang::DeclRefExpr>(lvalue)) {
      const auto object = instance_->references.find(reference);
      return object != instance_->references.end() ? Number(StartOf(object->second)) : Step();
    }
    if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
      const uint64_t bits = context_.getFieldOffset(member->getMemberDecl());
      return Advance(base(member->getBase()), Number(1), static_cast<int64_t>(bits / 8));
    }
    // A component's address is that of its vector.
    if (const auto* swizzle = dyn_cast<clang::ExtVectorElementExpr>(lvalue))
      return base(swizzle->getBase());
    if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) {
      const QualType type = subscript->getBase()->getType();
      return Advance(base(subscript->getBase()), Translate(subscript->getIdx()),
                     type->isPointerType() ? StrideOf(type) : 0);
    }
    const auto* unary = dyn_cast<clang::UnaryOperator>(lvalue);
    if (unary != nullptr && unary->getOpcode() == clang::UO_Deref)
      return Translate(unary->getSubExpr());
    return lvalue->isGLValue() ? Children(lvalue) : Effects({Translate(lvalue)});
  }

  Step Access(const Expr* lvalue) {
    return Effects({Hooked(Op::kAccess, lvalue, Address(lvalue))});
  }

  Step Children(const clang::Stmt* stmt) {
    std::vector<Step> steps;
    for (const clang::Stmt* child : stmt->children()) steps.push_back(Translate(child));
    return Effects(std::move(steps));
  }

  // Whether a pointer is null is not known.
  Step Condition(const Expr* condition) {
    if (condition == nullptr) return Number(1);
    Step value = Translate(condition);
    if (!condition->getType()->isIntegerType()) value = Effects({std::move(value)});
    return Hooked(Op::kVote, condition, std::move(value));
  }

  // The code that a condition controls.
  Step Nested(const clang::Stmt* stmt) {
    const bool outer = std::exchange(may_have_cases_, false);
    Step step = Translate(stmt);
    may_have_cases_ = outer;
    return step;
  }

  Step Choose(Step condition, Step if_true, Step if_false) {
    if (if_true.op == Op::kUnknown && if_false.op == Op::kUnknown) {
      if (if_true.operands.empty() && if_false.operands.empty())
        return Effects({std::move(condition)});
      return Effects({{Op::kIf, 0, {std::move(condition), if_true, if_false}}});
    }
    const int result = script_.variables++;
    return Then({{Op::kIf,
                  0,
                  {std::move(condition), Assign(result, std::move(if_true)),
                   Assign(result, std::move(if_false))}}},
                Read(result));
  }

  Step Translate(const clang::Stmt* stmt) {
    if (stmt == nullptr) return {};
    if (const auto* expr = dyn_cast<Expr>(stmt)) {
      Step value = TranslateExpression(expr->IgnoreParens());
      return IsFollowed(expr->getType()) ? value : Effects({std::move(value)});
    }
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
      std::vector<Step> steps;
      for (const clang::Decl* declaration : declarations->decls()) {
        const auto* variable = dyn_cast<clang::VarDecl>(declaration);
        if (variable != nullptr && SpaceOf(variable->getType()) == Space::kPrivate)
          steps.push_back(Define(*variable, Translate(variable->getInit())));
      }
      return Effects(std::move(steps));
    }
    if (const auto* choice = dyn_cast<clang::IfStmt>(stmt)) {
      return Choose(Condition(choice->getCond()), Effects({Nested(choice->getThen())}),
                    Effects({Nested(choice->getElse())}));
    }
    if (const Loop loop = AsLoop(stmt); loop.body != nullptr) {
      return Effects({Translate(loop.init),
                      {Op::kLoop,
                       loop.tests_first ? 1 : 0,
                       {Condition(loop.condition), Nested(loop.body), Translate(loop.step)}}});
    }
    if (const auto* selection = dyn_cast<clang::SwitchStmt>(stmt)) {
      const bool outer = std::exchange(may_have_cases_, true);
      Step body = Translate(selection->getBody());
      may_have_cases_ = outer;
      return Effects({Translate(selection->getCond()), {Op::kSwitch, 0, {std::move(body)}}});
    }
    if (const auto* label = dyn_cast<clang::SwitchCase>(stmt)) {
      expressible_ &= may_have_cases_;
      return Effects({{Op::kCase}, Translate(label->getSubStmt())});
    }
    if (const auto* leave = dyn_cast<clang::ReturnStmt>(stmt)) {
      return Effects({Assign(VariableFor(instance_->function), Translate(leave->getRetValue())),
                      {Op::kReturn}});
    }
    if (isa<clang::BreakStmt>(stmt)) return {Op::kBreak};
    if (isa<clang::ContinueStmt>(stmt)) return {Op::kContinue};
    expressible_ &= !isa<clang::GotoStmt, clang::IndirectGotoStmt>(stmt);
    return Children(stmt);
  }

  Step TranslateExpression(const Expr* expr) {
    if (expr->isGLValue()) return Effects({Address(expr)});
    if (isa<clang::IntegerLiteral, clang::CharacterLiteral, clang::CXXBoolLiteralExpr,
            clang::UnaryExprOrTypeTraitExpr, clang::DeclRefExpr>(expr)) {
      const std::optional<int64_t> constant = ConstantOf(context_, expr);
      return constant ? Number(*constant) : Step();
    }
    if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) return TranslateCast(cast);
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) return TranslateUnary(unary);
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) return TranslateBinary(binary);
    if (const auto* call = dyn_cast<clang::CallExpr>(expr)) return TranslateCall(call);
    // With a vector for its condition, it evaluates both sides.
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr);
        choice != nullptr && !choice->getCond()->getType()->isVectorType()) {
      return Choose(Condition(choice->getCond()), Nested(choice->getTrueExpr()),
                    Nested(choice->getFalseExpr()));
    }
    expressible_ &= !isa<clang::BinaryConditionalOperator>(expr);
    return Children(expr);
  }

  Step TranslateCast(const clang::CastExpr* cast) {
    const Expr* operand = cast->getSubExpr();
    switch (cast->getCastKind()) {
      case clang::CK_LValueToRValue:
        if (const std::optional<int> variable = VariableOf(operand)) return Read(*variable);
        if (const auto constant = ConstantOf(context_, cast))
          return Then({Access(operand)}, Number(*constant));
        return Access(operand);
      case clang::CK_ArrayToPointerDecay:
        return Address(operand);
      case clang::CK_IntegralCast:
      case clang::CK_IntegralToBoolean:
        return Convert(Translate(operand), cast->getType());
      case clang::CK_NoOp:
      case clang::CK_BitCast:
      case clang::CK_AddressSpaceConversion:
        return Translate(operand);
      default:
        return Children(cast);
    }
  }

  Step TranslateUnary(const clang::UnaryOperator* unary) {
    const Expr* operand = unary->getSubExpr();
    const QualType type = operand->getType();
    if (unary->isIncrementDecrementOp()) {
      const std::optional<int> variable = VariableOf(operand);
      if (!variable) return Access(operand);
      const int64_t step =
          (unary->isIncrementOp() ? 1 : -1) * (type->isPointerType() ? StrideOf(type) : 1);
      Step after = Assign(*variable, Convert(Advance(Read(*variable), Number(1), step), type));
      if (unary->isPrefix()) return after;
      // The first operand is read before the second assigns.
      return Compute(Op::kAdd, type, Read(*variable), Then({std::move(after)}, Number(0)));
    }
    switch (unary->getOpcode()) {
      case clang::UO_AddrOf:
        return Address(operand);
      case clang::UO_Minus:
        return Compute(Op::kSubtract, type, Number(0), Translate(operand));
      case clang::UO_Not:
        return Compute(Op::kXor, type, Number(-1), Translate(operand));
      case clang::UO_LNot:
        return Not(Condition(operand));
      default:
        return Children(unary);
    }
  }

  Step TranslateBinary(const clang::BinaryOperator* binary) {
    const Expr* left = binary->getLHS();
    const Expr* right = binary->getRHS();
    if (binary->isAssignmentOp()) {
      Step value = Translate(right);
      const std::optional<int> variable = VariableOf(left);
      if (!variable) return Effects({std::move(value), Access(left)});
      if (const auto* update = dyn_cast<clang::CompoundAssignOperator>(binary)) {
        const QualType type = update->getComputationLHSType();
        value = Convert(
            Arithmetic(clang::BinaryOperator::getOpForCompoundAssignment(binary->getOpcode()),
                       Convert(Read(*variable), type), type, std::move(value), right->getType()),
            left->getType());
      }
      return Assign(*variable, std::move(value));
    }
    if (binary->isCommaOp()) return Then({Translate(left)}, Translate(right));
    if (binary->isLogicalOp() && !binary->getType()->isVectorType()) {
      Step rest = Not(Not(Condition(right)));
      return binary->getOpcode() == clang::BO_LAnd
                 ? Choose(Condition(left), std::move(rest), Number(0))
                 : Choose(Condition(left), Number(1), std::move(rest));
    }
    return Arithmetic(binary->getOpcode(), Translate(left), left->getType(), Translate(right),
                      right->getType());
  }

  Step Arithmetic(clang::BinaryOperatorKind op, Step left, QualType type, Step right,
                  QualType right_type) const {
    static const std::map<clang::BinaryOperatorKind, Op> kOps = {
        {clang::BO_Add, Op::kAdd},        {clang::BO_Sub, Op::kSubtract},
        {clang::BO_Mul, Op::kMultiply},   {clang::BO_Div, Op::kDivide},
        {clang::BO_Rem, Op::kRemainder},  {clang::BO_Shl, Op::kShiftLeft},
        {clang::BO_Shr, Op::kShiftRight}, {clang::BO_And, Op::kAnd},
        {clang::BO_Or, Op::kOr},          {clang::BO_Xor, Op::kXor},
        {clang::BO_LT, Op::kLess},        {clang::BO_GE, Op::kLess},
        {clang::BO_GT, Op::kGreater},     {clang::BO_LE, Op::kGreater},
        {clang::BO_EQ, Op::kEqual},       {clang::BO_NE, Op::kEqual}};
    const bool additive = op == clang::BO_Add || op == clang::BO_Sub;
    if (additive && type->isPointerType() && right_type->isIntegerType()) {
      return Advance(std::move(left), std::move(right),
                     op == clang::BO_Sub ? -StrideOf(type) : StrideOf(type));
    }
    if (!kOps.contains(op) || !type->isIntegerType() || !right_type->isIntegerType())
      return Effects({std::move(left), std::move(right)});
    Step result = Compute(kOps.at(op), type, std::move(left), std::move(right));
    const bool negated = op == clang::BO_GE || op == clang::BO_LE || op == clang::BO_NE;
    return negated ? Not(std::move(result)) : result;
  }

  Step TranslateCall(const clang::CallExpr* call) {
    std::vector<Step> arguments;
    for (const Expr* argument : call->arguments()) arguments.push_back(Translate(argument));
    if (const auto builtin = BuiltinOf(call))
      return TranslateBuiltin(call, *builtin, std::move(arguments));

    const auto found = instance_->calls.find(call);
    expressible_ &= found != instance_->calls.end();
    if (!expressible_) return {};
    // An argument may call the same function, so the parameters are set only once all are known.
    const clang::FunctionDecl* function = found->second->function;
    std::vector<Step> parameters = {Assign(VariableFor(function), {})};
    for (size_t i = 0; i < arguments.size(); ++i) {
      const clang::VarDecl* parameter =
          i < function->getNumParams() ? function->getParamDecl(i) : nullptr;
      if (const std::optional<int> variable = VariableOf(parameter)) {
        arguments[i] = Assign(script_.variables, std::move(arguments[i]));
        parameters.push_back(Assign(*variable, Read(script_.variables++)));
      }
    }
    return Then({Effects(std::move(arguments)),
                 Effects(std::move(parameters)),
                 {Op::kCall, RoutineOf(*found->second)}},
                Read(VariableFor(function)));
  }

  Step TranslateBuiltin(const clang::CallExpr* call, const Builtin& builtin,
                        std::vector<Step> arguments) {
    const size_t last = arguments.size() - 1;
    switch (builtin.kind) {
      case Builtin::kGeometry:
        if (const auto dimension = ConstantOf(context_, call->getArg(0));
            dimension && *dimension >= 0 && *dimension < 3) {
          return Then(std::move(arguments), {Op::kSymbol, builtin.symbol + *dimension});
        }
        break;
      case Builtin::kBarrier:
        arguments[0] = {Op::kMeet, 0, {std::move(arguments[0])}};
        break;
      case Builtin::kCollective:
        arguments.push_back({Op::kMeet, 0, {Number(0)}});
        break;
      case Builtin::kCopy:
        expressible_ = false;
        break;
      case Builtin::kVectorLoad:
      case Builtin::kVectorStore:
        arguments[last] =
            Advance(std::move(arguments[last]), std::exchange(arguments[last - 1], {}),
                    StrideOf(call->getArg(last)->getType()) * builtin.stride);
        break;
      default:
        break;
    }
    const std::string name = call->getDirectCallee()->getNameAsString();
    const QualType type = call->getType();
    if (name == "min" || name == "max" || name == "mul24" || name == "mad24") {
      const Op op = name == "min" ? Op::kMin : name == "max" ? Op::kMax : Op::kMultiply;
      Step result = Compute(op, type, std::move(arguments[0]), std::move(arguments[1]));
      return last == 2 ? Compute(Op::kAdd, type, result, std::move(arguments[2])) : result;
    }
    for (unsigned i = 0; i < call->getNumArgs(); ++i) {
      arguments[i] = Hooked(Op::kAccess, call->getArg(i), std::move(arguments[i]));
    }
    return Effects(std::move(arguments));
  }

  const KernelWork& kernel_;
  const clang::ASTContext& context_;
  Script script_;
  const Instance* instance_ = nullptr;
  std::map<const Instance*, int> routines_;
  std::map<const clang::Decl*, int> variables_;
  bool may_have_cases_ = false;
  bool expressible_ = true;
};

}  // namespace

Script WriteScript(const KernelWork& kernel) {
  const Plan& plan = kernel.plan;
  const auto is_local = [&](int object) { return plan.objects[object].space == Space::kLocal; };
  const bool worthwhile = std::ranges::any_of(plan.hooks, [&](const Hook& hook) {
    return hook.form == Form::kVote || std::ranges::any_of(hook.objects, is_local);
  });
  return worthwhile ? ScriptWriter(kernel).Write() : Script();
}

}  // namespace clsan::kernels
