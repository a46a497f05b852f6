// The abstract interpreter behind FollowValues(). flow.cc has its calls and statements,
// flow_loops.cc its loops and switches, and flow_expressions.cc its expressions.
#ifndef CLSAN_KERNELS_REWRITER_INTERPRETER_H_
#define CLSAN_KERNELS_REWRITER_INTERPRETER_H_

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "kernels/rewriter/flow.h"
#include "kernels/rewriter/syntax.h"

namespace clsan::kernels {

class Interpreter {
 public:
  explicit Interpreter(const clang::FunctionDecl& kernel)
      : context_(kernel.getASTContext()), kernel_(kernel) {}

  Flow Run() &&;

 private:
  // What an lvalue designates: a variable outside memory, a temporary, or memory.
  struct Place {
    enum Kind : uint8_t { kVariable, kTemporary, kMemory };
    Kind kind = kMemory;
    Value value;  // The temporary, or the address, or what selects a part of the variable.
    const clang::VarDecl* variable = nullptr;
    bool whole = true;
  };

  // Where break or continue statements lead.
  struct Exit {
    Variables variables;
    Taint taint = 0;  // Whatever decides that one is taken.
  };

  // The variable that a for loop steps, and its value in terms of the iteration.
  struct Counter {
    const clang::VarDecl* variable = nullptr;
    int iteration = -1;
    Formula formula;
  };

  // The state of one call.
  struct Frame {
    Instance* instance = nullptr;
    Variables variables;
    Guards guards;
    int jumps = 0;  // Seen so far, out of the code that encloses this point.
    bool has_goto = false;
    bool has_returned = false;
    Taint outer = 0;   // Conditions outside the innermost loop, the caller's included.
    Taint branch = 0;  // Conditions inside it.
    Taint returned = 0;
    Exit* breaks = nullptr;
    Exit* continues = nullptr;
    const Variables* at_switch = nullptr;
    const Guards* guards_at_switch = nullptr;
  };

  // flow.cc
  std::vector<Value> KernelArguments();
  int AddObject(const clang::VarDecl& variable, Space space, clang::QualType element);
  void FindObjects(const clang::FunctionDecl& function);
  Value AddressOf(const clang::VarDecl& variable);
  const Instance* Call(const clang::FunctionDecl& function, std::vector<Value> arguments);
  Value EvaluateCall(const clang::CallExpr* call);
  Value EvaluateBuiltin(const clang::CallExpr* call, const Builtin& builtin,
                        const std::vector<Value>& arguments);
  Taint Control() const;
  void Define(const clang::VarDecl& variable, const Value& value);
  void Execute(const clang::Stmt* stmt);
  Taint Test(const clang::Stmt* stmt, const clang::Expr* condition);
  void Assume(const clang::Expr* condition, bool truth);
  void Either(const clang::Expr* condition, Taint choice, llvm::function_ref<void()> if_true,
              llvm::function_ref<void()> if_false);
  void Jump();

  // flow_loops.cc
  void ExecuteLoop(const clang::Stmt* stmt, const Loop& loop);
  void ExecuteSwitch(const clang::SwitchStmt* stmt);
  void LeaveBreakable(const clang::Stmt* stmt, Guards guards, int jumps);
  Counter FindCounter(const clang::Stmt* stmt, const Loop& loop);

  // flow_expressions.cc
  Value Evaluate(const clang::Expr* expr);
  Value EvaluateCast(const clang::CastExpr* cast);
  Value EvaluateUnary(const clang::UnaryOperator* unary);
  Value EvaluateBinary(const clang::BinaryOperator* binary);
  Value EvaluateChildren(const clang::Stmt* stmt);
  Value Arithmetic(clang::BinaryOperatorKind op, const Value& left, clang::QualType left_type,
                   const Value& right, clang::QualType right_type);
  Formula Divide(const Formula& dividend, const Formula& divisor);
  Value Advance(Value pointer, const Value& index, uint64_t step) const;
  Place Locate(const clang::Expr* expr);
  Value Address(const Place& place);
  Value Load(const Place& place, clang::QualType type);
  void Store(const Place& place, const Value& value);
  void Record(const clang::Expr* operation, const clang::Expr* operand, Action action,
              const Place& place);
  void Escape(const Value& value);

  const clang::ASTContext& context_;
  const clang::FunctionDecl& kernel_;
  Flow flow_;
  Frame frame_;
  std::map<int, Value> contents_;  // Of private objects, over the whole run.
  std::map<std::tuple<const clang::FunctionDecl*, Taint, std::vector<Value>, Guards>, Instance*>
      known_;
  std::map<std::pair<const Instance*, const clang::Stmt*>, int> iterations_;
  Operands operands_;
  std::set<const clang::FunctionDecl*> active_;
  std::set<const clang::FunctionDecl*> scanned_;
  std::set<const clang::FunctionDecl*> with_goto_;
  std::set<const clang::VarDecl*> addressed_;
  int64_t steps_ = 0;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_INTERPRETER_H_
