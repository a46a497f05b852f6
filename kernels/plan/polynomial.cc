#include "kernels/plan/polynomial.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace clsan::kernels {
namespace {

constexpr size_t kMaxTerms = 24;
constexpr size_t kMaxDegree = 6;

Formula Tidy(Polynomial polynomial) {
  std::erase_if(polynomial, [](const auto& term) { return term.second == 0; });
  if (polynomial.size() > kMaxTerms) return std::nullopt;
  return polynomial;
}

}  // namespace

Formula Constant(int64_t value) { return Tidy({{std::vector<int>(), value}}); }

Formula Variable(int symbol) { return Polynomial{{std::vector<int>{symbol}, 1}}; }

std::optional<uint64_t> AsConstant(const Formula& formula) {
  if (!formula || formula->size() > 1) return std::nullopt;
  if (formula->empty()) return 0;
  const auto& [symbols, coefficient] = *formula->begin();
  return symbols.empty() ? std::optional(coefficient) : std::nullopt;
}

Formula Sum(const Formula& a, const Formula& b) {
  if (!a || !b) return std::nullopt;
  Polynomial sum = *a;
  for (const auto& [symbols, coefficient] : *b) sum[symbols] += coefficient;
  return Tidy(std::move(sum));
}

Formula Product(const Formula& a, const Formula& b) {
  if (!a || !b) return std::nullopt;
  Polynomial product;
  for (const auto& [left, x] : *a) {
    for (const auto& [right, y] : *b) {
      std::vector<int> symbols;
      std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(symbols));
      if (symbols.size() > kMaxDegree) return std::nullopt;
      product[symbols] += x * y;
    }
  }
  return Tidy(std::move(product));
}

}  // namespace clsan::kernels
