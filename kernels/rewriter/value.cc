#include "kernels/rewriter/value.h"

#include <utility>

namespace clsan::kernels {

Value Join(const Value& a, const Value& b, Taint choice) {
  Value joined = a;
  joined.taint |= b.taint | choice;
  joined.unset |= b.unset;
  joined.targets.insert(b.targets.begin(), b.targets.end());
  if (a.formula != b.formula) joined.formula.reset();
  return joined;
}

bool JoinInto(Variables& into, const Variables& other, Taint choice) {
  bool changed = false;
  for (const auto& [variable, value] : other) {
    const auto [slot, added] = into.try_emplace(variable, value);
    changed |= added;
    if (slot->second == value) continue;
    Value joined = Join(*slot->second, *value, choice);
    changed |= joined != *slot->second;
    slot->second = std::make_shared<Value>(std::move(joined));
  }
  return changed;
}

void TaintAssigned(Variables& variables, const Variables& before, Taint taint) {
  for (auto& [variable, value] : variables) {
    const auto old = before.find(variable);
    if (old != before.end() && old->second == value) continue;
    value = std::make_shared<Value>(Join(*value, {}, taint));
  }
}

}  // namespace clsan::kernels
