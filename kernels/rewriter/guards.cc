#include "kernels/rewriter/guards.h"

#include "clang/AST/Expr.h"

namespace clsan::kernels {

using llvm::dyn_cast;

void Guards::Assume(const clang::Expr* condition, bool truth, const Operands& operands) {
  constexpr size_t kMaxComparisons = 12;
  condition = condition->IgnoreParenImpCasts();
  const auto* unary = dyn_cast<clang::UnaryOperator>(condition);
  const auto* binary = dyn_cast<clang::BinaryOperator>(condition);
  if (unary != nullptr && unary->getOpcode() == clang::UO_LNot) {
    return Assume(unary->getSubExpr(), !truth, operands);
  }
  if (binary != nullptr && binary->getOpcode() == (truth ? clang::BO_LAnd : clang::BO_LOr)) {
    Assume(binary->getLHS(), truth, operands);
    return Assume(binary->getRHS(), truth, operands);
  }
  const auto it = operands.find(condition);
  if (it == operands.end() || !it->second || comparisons.size() >= kMaxComparisons) {
    sufficient = false;
    return;
  }
  const auto& [left, right] = *it->second;
  const bool is_signed = binary->getLHS()->getType()->isSignedIntegerType();
  const auto add = [&](const Polynomial& a, Comparison::Kind kind, const Polynomial& b) {
    comparisons.push_back({a, kind, b, is_signed});
  };
  const clang::BinaryOperatorKind op =
      truth ? binary->getOpcode() : clang::BinaryOperator::negateComparisonOp(binary->getOpcode());
  if (op == clang::BO_NE) add(left, Comparison::kDiffers, right);
  if (op == clang::BO_LT) add(left, Comparison::kBelow, right);
  if (op == clang::BO_GT) add(right, Comparison::kBelow, left);
  if (op == clang::BO_LE || op == clang::BO_EQ) add(left, Comparison::kAtMost, right);
  if (op == clang::BO_GE || op == clang::BO_EQ) add(right, Comparison::kAtMost, left);
}

}  // namespace clsan::kernels
