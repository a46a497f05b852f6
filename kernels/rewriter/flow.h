// Follows values through a kernel and the functions it calls: where each pointer can point, and
// what each address and condition depends on.
#ifndef CLSAN_KERNELS_REWRITER_FLOW_H_
#define CLSAN_KERNELS_REWRITER_FLOW_H_

#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "kernels/plan/plan.h"
#include "kernels/rewriter/guards.h"
#include "kernels/rewriter/value.h"
#include "llvm/ADT/MapVector.h"

namespace clang {
class CallExpr;
class DeclRefExpr;
class Expr;
class FunctionDecl;
class Stmt;
}  // namespace clang

namespace clsan::kernels {

struct Access {
  Action action = Action::kRead;
  Value address;  // Its taint includes whatever decides that the access happens.
  Guards guards;
};

// An access to a variable that is not in memory, and may have no value at that point.
struct VariableAccess {
  const clang::VarDecl* variable = nullptr;
  Action action = Action::kRead;
  Taint taint = 0;  // Whatever decides that it happens, and that the variable has a value.
};

struct Branch {
  Taint condition = 0;
  Taint control = 0;  // Whatever decides that the condition is evaluated.
};

// A function, as called with one set of argument values.
struct Instance {
  const clang::FunctionDecl* function = nullptr;
  // By operation (a load, an assignment or a built-in call) and operand (an lvalue or an argument).
  llvm::MapVector<std::pair<const clang::Expr*, const clang::Expr*>, Access> accesses;
  llvm::MapVector<const clang::CallExpr*, const Instance*> calls;
  llvm::MapVector<const clang::CallExpr*, Taint> builtins;  // With control and arguments.
  llvm::MapVector<const clang::Stmt*, Branch> branches;
  llvm::MapVector<const clang::DeclRefExpr*, int> references;             // To objects.
  llvm::MapVector<const clang::Expr*, VariableAccess> variable_accesses;  // By operation.
  Value result;
};

struct Flow {
  std::string failure;          // Why the rest is incomplete.
  std::string refusal;          // Why a twin would not behave as the original.
  std::vector<Object> objects;  // Those of the parameters come first.
  std::map<const clang::VarDecl*, int> variable_objects;
  Taint staged = 0;  // Of all that is stored to local memory.
  std::vector<Quotient> quotients;
  std::deque<Instance> instances;
  const Instance* entry = nullptr;
};

Flow FollowValues(const clang::FunctionDecl& kernel);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_FLOW_H_
