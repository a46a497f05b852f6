// The part of the interpreter that follows expressions.
#include <algorithm>
#include <memory>
#include <utility>

#include "kernels/rewriter/interpreter.h"

namespace clsan::kernels {
namespace {

using llvm::dyn_cast;
using llvm::isa;

bool CanHoldPointers(clang::QualType type) {
  return type->isPointerType() || type->isRecordType() || type->isArrayType() ||
         type->isImageType();
}

// Narrow integers wrap around too soon for a formula to describe them.
bool HasFormula(const clang::ASTContext& context, clang::QualType type) {
  return type->isPointerType() || (type->isIntegerType() && context.getIntWidth(type) >= 32);
}

// What is left of `value` once it has the given type.
Value As(const clang::ASTContext& context, Value value, clang::QualType type) {
  value.unset = false;
  if (!CanHoldPointers(type)) value.targets.clear();
  if (!HasFormula(context, type)) value.formula.reset();
  return value;
}

// An unsigned int that has wrapped below zero stays huge when it becomes part of an address.
Value Widened(const clang::ASTContext& context, Value value, clang::QualType type) {
  if (value.formula && type->isUnsignedIntegerType() && context.getIntWidth(type) == 32 &&
      std::ranges::any_of(*value.formula,
                          [](const auto& term) { return static_cast<int64_t>(term.second) < 0; })) {
    value.formula.reset();
  }
  return value;
}

}  // namespace

Value Interpreter::Evaluate(const clang::Expr* expr) {
  ++steps_;
  expr = expr->IgnoreParens();
  if (expr->isGLValue()) return Load(Locate(expr), expr->getType());

  Value value;
  const auto* reference = dyn_cast<clang::DeclRefExpr>(expr);
  if (isa<clang::IntegerLiteral, clang::UnaryExprOrTypeTraitExpr>(expr) || reference != nullptr) {
    if (const auto constant = ConstantOf(context_, expr)) value.formula = Constant(*constant);
  } else if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) {
    value = EvaluateCast(cast);
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) {
    value = EvaluateUnary(unary);
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) {
    value = EvaluateBinary(binary);
  } else if (const auto* call = dyn_cast<clang::CallExpr>(expr)) {
    value = EvaluateCall(call);
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
    Value other;
    const Taint taint = Test(choice, choice->getCond());
    Either(
        choice->getCond(), taint, [&] { value = Evaluate(choice->getTrueExpr()); },
        [&] { other = Evaluate(choice->getFalseExpr()); });
    value = Join(value, other, taint);
  } else if (const auto* shorthand = dyn_cast<clang::BinaryConditionalOperator>(expr)) {
    value = Evaluate(shorthand->getCommon());
    Either(
        nullptr, value.taint, [&] { value = Join(value, Evaluate(shorthand->getFalseExpr())); },
        [] {});
  } else if (const auto* block = dyn_cast<clang::StmtExpr>(expr)) {
    Execute(block->getSubStmt());
    value = Unknown();
  } else {
    value = EvaluateChildren(expr);
  }
  return As(context_, std::move(value), expr->getType());
}

Value Interpreter::EvaluateChildren(const clang::Stmt* stmt) {
  Value value;
  for (const clang::Stmt* child : stmt->children()) {
    if (const auto* expr = llvm::dyn_cast_or_null<clang::Expr>(child)) {
      value = Join(value, Evaluate(expr));
    }
  }
  return value;
}

Value Interpreter::EvaluateCast(const clang::CastExpr* cast) {
  const clang::Expr* operand = cast->getSubExpr();
  switch (cast->getCastKind()) {
    case clang::CK_LValueToRValue: {
      const Place place = Locate(operand);
      Record(cast, operand, Action::kRead, place);
      return Load(place, cast->getType());
    }
    case clang::CK_ArrayToPointerDecay:
      return Address(Locate(operand));
    case clang::CK_PointerToIntegral: {
      const Value pointer = Evaluate(operand);
      Escape(pointer);
      return {.taint = pointer.taint | kData};
    }
    case clang::CK_IntegralToPointer:
      return {.taint = Evaluate(operand).taint | kData, .targets = {kAnywhere}};
    case clang::CK_IntegralCast:
      if (context_.getIntWidth(cast->getType()) == 64)
        return Widened(context_, Evaluate(operand), operand->getType());
      [[fallthrough]];
    default:
      return Evaluate(operand);
  }
}

Value Interpreter::EvaluateUnary(const clang::UnaryOperator* unary) {
  const clang::Expr* operand = unary->getSubExpr();
  if (unary->getOpcode() == clang::UO_AddrOf) return Address(Locate(operand));
  if (unary->isIncrementDecrementOp()) {
    const Place place = Locate(operand);
    Record(unary, operand, Action::kUpdate, place);
    const Value before = Load(place, operand->getType());
    const Value after = Arithmetic(unary->isIncrementOp() ? clang::BO_Add : clang::BO_Sub, before,
                                   operand->getType(), {.formula = Constant(1)}, context_.IntTy);
    Store(place, As(context_, after, operand->getType()));
    return unary->isPrefix() ? after : before;
  }
  const Value value = Evaluate(operand);
  if (unary->getOpcode() != clang::UO_Minus) return {.taint = value.taint};
  return {.taint = value.taint, .formula = Product(value.formula, Constant(-1))};
}

Value Interpreter::EvaluateBinary(const clang::BinaryOperator* binary) {
  const clang::Expr* left = binary->getLHS();
  const clang::Expr* right = binary->getRHS();
  if (binary->isAssignmentOp()) {
    Value value = Evaluate(right);
    const Place place = Locate(left);
    const bool updates = binary->isCompoundAssignmentOp();
    Record(binary, left, updates ? Action::kUpdate : Action::kWrite, place);
    if (updates) {
      value = Arithmetic(clang::BinaryOperator::getOpForCompoundAssignment(binary->getOpcode()),
                         Load(place, left->getType()), left->getType(), value, right->getType());
    }
    Store(place, As(context_, value, left->getType()));
    return value;
  }
  if (binary->isLogicalOp()) {
    const Taint first = Test(binary, left);
    Taint second = 0;
    const auto evaluate_if = [&](clang::BinaryOperatorKind op) {
      if (binary->getOpcode() == op) second = Evaluate(right).taint;
    };
    Either(left, first, [&] { evaluate_if(clang::BO_LAnd); }, [&] { evaluate_if(clang::BO_LOr); });
    return {.taint = first | second};
  }
  const Value first = Evaluate(left);
  Value second = Evaluate(right);
  if (binary->isCommaOp()) return second;
  if (binary->isComparisonOp() && left->getType()->isIntegerType()) {
    auto& operands = operands_[binary] = std::nullopt;
    if (first.formula && second.formula) operands.emplace(*first.formula, *second.formula);
  }
  return Arithmetic(binary->getOpcode(), first, left->getType(), second, right->getType());
}

Value Interpreter::Arithmetic(clang::BinaryOperatorKind op, const Value& left,
                              clang::QualType left_type, const Value& right,
                              clang::QualType right_type) {
  Value value = {.taint = left.taint | right.taint};
  if (left_type->isPointerType() && right_type->isPointerType()) {
    // Where different objects lie is the driver's choice.
    if (Join(left, right).targets.size() > 1) value.taint |= kData;
    return value;
  }
  const bool additive = op == clang::BO_Add || op == clang::BO_Sub;
  const int64_t sign = op == clang::BO_Sub ? -1 : 1;
  if (additive && left_type->isPointerType()) {
    return Advance(left, Widened(context_, right, right_type),
                   sign * SizeOf(context_, left_type->getPointeeType()));
  }
  if (additive && right_type->isPointerType()) {
    return Advance(right, Widened(context_, left, left_type),
                   SizeOf(context_, right_type->getPointeeType()));
  }
  if (additive) {
    value.formula = Sum(left.formula, Product(right.formula, Constant(sign)));
  } else if (op == clang::BO_Mul) {
    value.formula = Product(left.formula, right.formula);
  } else if (op == clang::BO_Div) {
    value.formula = Divide(left.formula, right.formula);
  } else if (const auto shift = AsConstant(right.formula); shift && *shift < 31) {
    const Formula power = Constant(int64_t{1} << *shift);
    if (op == clang::BO_Shl) value.formula = Product(left.formula, power);
    if (op == clang::BO_Shr) value.formula = Divide(left.formula, power);
  }
  return value;
}

Formula Interpreter::Divide(const Formula& dividend, const Formula& divisor) {
  constexpr size_t kMaxQuotients = 256;
  if (!dividend || !divisor) return std::nullopt;
  const Quotient quotient = {*dividend, *divisor};
  const size_t index = std::ranges::find(flow_.quotients, quotient) - flow_.quotients.begin();
  if (index >= kMaxQuotients) return std::nullopt;
  if (index == flow_.quotients.size()) flow_.quotients.push_back(quotient);
  return Variable(kQuotient + static_cast<int>(index));
}

Value Interpreter::Advance(Value pointer, const Value& index, uint64_t step) const {
  pointer.taint |= index.taint;
  pointer.formula =
      Sum(pointer.formula, Product(index.formula, Constant(static_cast<int64_t>(step))));
  return pointer;
}

Interpreter::Place Interpreter::Locate(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(expr)) {
    const auto* variable = dyn_cast<clang::VarDecl>(reference->getDecl());
    if (variable == nullptr || (variable->hasGlobalStorage() && IsOpaque(variable->getType()))) {
      return {.kind = Place::kTemporary};
    }
    Value address = AddressOf(*variable);
    if (address.targets.empty()) return {.kind = Place::kVariable, .variable = variable};
    if (const int object = *address.targets.begin(); object >= 0) {
      frame_.instance->references[reference] = object;
    }
    return {.value = std::move(address)};
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
      unary != nullptr && unary->getOpcode() == clang::UO_Deref) {
    return {.value = Evaluate(unary->getSubExpr())};
  }

  const auto* member = dyn_cast<clang::MemberExpr>(expr);
  const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(expr);
  const auto* swizzle = dyn_cast<clang::ExtVectorElementExpr>(expr);
  if (member == nullptr && subscript == nullptr && swizzle == nullptr) {
    return {.kind = Place::kTemporary,
            .value = expr->isGLValue() ? EvaluateChildren(expr) : Evaluate(expr)};
  }
  const clang::Expr* base = member != nullptr      ? member->getBase()
                            : subscript != nullptr ? subscript->getBase()
                                                   : swizzle->getBase();
  const bool through_pointer = base->getType()->isPointerType();
  Place place = through_pointer ? Place{.value = Evaluate(base)} : Locate(base);
  place.whole = false;
  if (member != nullptr) {
    const uint64_t bits = context_.getFieldOffset(member->getMemberDecl());
    place.value = Advance(place.value, {.formula = Constant(1)}, bits / 8);
  } else if (subscript != nullptr) {
    // A component's address is that of its vector.
    const clang::Expr* index = subscript->getIdx();
    place.value = Advance(place.value, Widened(context_, Evaluate(index), index->getType()),
                          through_pointer ? SizeOf(context_, expr->getType()) : 0);
  }
  return place;
}

Value Interpreter::Address(const Place& place) {
  if (place.kind == Place::kMemory) return place.value;
  Escape(place.value);
  return {.targets = {kAnonymous}};
}

Value Interpreter::Load(const Place& place, clang::QualType type) {
  Value value = {.taint = place.value.taint};
  if (place.kind == Place::kTemporary) {
    value.targets = place.value.targets;
  } else if (place.kind == Place::kVariable) {
    if (const auto it = frame_.variables.find(place.variable); it != frame_.variables.end()) {
      value = place.whole ? *it->second : Join(value, *it->second);
    }
  } else {
    if (place.value.targets.empty()) value = Unknown();
    for (const int target : place.value.targets) {
      if (target < 0) {
        value = Join(value, Unknown());
      } else if (const Object& object = flow_.objects[target]; object.space == Space::kPrivate) {
        value = Join(value, contents_[target]);
      } else {
        const bool is_table = object.parameter < 0 && object.space != Space::kLocal;
        value = Join(value, {.taint = is_table ? 0 : kData, .targets = {kAnywhere}});
        if (object.parameter >= 0) value.taint |= ParameterTaint(object.parameter);
      }
    }
  }
  return As(context_, std::move(value), type);
}

void Interpreter::Store(const Place& place, const Value& value) {
  if (place.kind == Place::kVariable) {
    std::shared_ptr<const Value>& slot = frame_.variables[place.variable];
    const bool replaces = slot == nullptr || (place.whole && !frame_.has_goto);
    const Taint choice = place.value.taint | (frame_.has_goto ? Control() : 0);
    Value stored = replaces ? value : Join(*slot, value, choice);
    if (!frame_.has_goto) stored.unset = value.unset;
    slot = std::make_shared<Value>(std::move(stored));
    return;
  }
  if (place.value.targets.empty()) Escape(value);
  for (const int target : place.value.targets) {
    const bool followed = target >= 0 && flow_.objects[target].space == Space::kPrivate;
    if (followed) contents_[target] = Join(contents_[target], value, place.value.taint | Control());
    if (!followed || flow_.objects[target].opaque) Escape(value);
    if (target >= 0 && flow_.objects[target].space == Space::kLocal) flow_.staged |= value.taint;
  }
}

void Interpreter::Record(const clang::Expr* operation, const clang::Expr* operand, Action action,
                         const Place& place) {
  if (const auto it = frame_.variables.find(place.variable);
      it != frame_.variables.end() && it->second->unset && !IsOpaque(place.variable->getType())) {
    frame_.instance->variable_accesses[operation] = {place.variable, action,
                                                     it->second->taint | Control()};
  }
  if (place.kind != Place::kMemory) return;
  Value address = Join(place.value, place.value, Control());
  if (address.targets.empty()) address = Unknown();
  frame_.instance->accesses[{operation, operand}] = {action, std::move(address), frame_.guards};
}

// From here on, a private object that `value` points to can change behind the analysis.
void Interpreter::Escape(const Value& value) {
  for (const int target : value.targets) {
    if (target < 0 || flow_.objects[target].space != Space::kPrivate) continue;
    const Value held = std::exchange(contents_[target], Join(contents_[target], Unknown()));
    if (!std::exchange(flow_.objects[target].opaque, true)) Escape(held);
  }
}

}  // namespace clsan::kernels
