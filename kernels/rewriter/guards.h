// What must hold for a work-item to come to one point of a kernel.
#ifndef CLSAN_KERNELS_REWRITER_GUARDS_H_
#define CLSAN_KERNELS_REWRITER_GUARDS_H_

#include <compare>
#include <map>
#include <optional>
#include <vector>

#include "kernels/plan/polynomial.h"

namespace clang {
class Expr;
}

namespace clsan::kernels {

// The operands of each comparison, as last evaluated. Empty if they have no formulas.
using Operands = std::map<const clang::Expr*, std::optional<std::pair<Polynomial, Polynomial>>>;

struct Guards {
  // Adds what follows from `condition` having just come out as `truth`.
  void Assume(const clang::Expr* condition, bool truth, const Operands& operands);

  auto operator<=>(const Guards&) const = default;

  std::vector<Comparison> comparisons;
  bool sufficient = true;  // Every item for which they hold does come here.
  bool reachable = true;   // False after a jump.
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_GUARDS_H_
