// Hooks for private variables that may be read before they have a value.
#include <algorithm>
#include <map>
#include <optional>

#include "kernels/rewriter/workbench.h"

namespace clsan::kernels {

bool IsOverwrittenByCallee(const Workbench& bench, const clang::Expr* load) {
  const auto* call = llvm::dyn_cast_or_null<clang::CallExpr>(
      bench.parents.getParentIgnoreParenImpCasts(const_cast<clang::Expr*>(load)));
  const Instance* callee = call != nullptr ? bench.instance.calls.lookup(call) : nullptr;
  if (callee == nullptr) return false;
  const clang::VarDecl* parameter = nullptr;
  for (unsigned i = 0; i < std::min(call->getNumArgs(), callee->function->getNumParams()); ++i) {
    if (call->getArg(i)->IgnoreParenImpCasts() == load->IgnoreParenImpCasts())
      parameter = callee->function->getParamDecl(i);
  }
  const auto names = [&](const clang::Stmt* node) {
    const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(node);
    return reference != nullptr && reference->getDecl() == parameter;
  };
  // The first mention decides.
  std::optional<bool> overwritten;
  ForEachNode(callee->function->getBody(), [&](const clang::Stmt* node) {
    if (overwritten) return;
    if (names(node)) overwritten = false;
    const auto* store = llvm::dyn_cast<clang::BinaryOperator>(node);
    if (store == nullptr || store->getOpcode() != clang::BO_Assign ||
        RootVariable(store->getLHS()) != parameter) {
      return;
    }
    overwritten = true;
    ForEachNode(store->getRHS(), [&](const clang::Stmt* part) { *overwritten &= !names(part); });
  });
  return parameter != nullptr && overwritten.value_or(true);
}

void HookUnsetVariables(Workbench& bench) {
  const clang::Stmt* body = bench.instance.function->getBody();
  // Variables outside memory get a flag each, if the analysis has seen a doubtful read.
  std::map<const clang::VarDecl*, std::string> flags;
  for (const auto& [operation, access] : bench.instance.variable_accesses) {
    if (!Reads(access.action) || flags.contains(access.variable)) continue;
    const std::string flag = absl::StrCat("clsan_set_", flags.size());
    flags[access.variable] = flag;
    bench.edits.WrapInside(body, absl::StrCat(" int ", flag, " = 0;"), "");
  }

  // Doubled parentheses keep a comma from making a vector literal after a cast.
  for (const auto& [operation, access] : bench.instance.variable_accesses) {
    const auto it = flags.find(access.variable);
    if (it == flags.end()) continue;
    const std::string& flag = it->second;
    const std::string name = access.variable->getNameAsString();
    const auto* assignment = llvm::dyn_cast<clang::BinaryOperator>(operation);
    if (access.action == Action::kWrite &&
        llvm::isa<clang::DeclRefExpr>(assignment->getLHS()->IgnoreParens())) {
      bench.edits.Wrap(operation, "((", absl::StrCat(", ", flag, " = 1, ", name, "))"));
      continue;
    }
    std::string before = "((";
    if (Reads(access.action)) {
      Hook hook = {.form = Form::kUse, .expression = name};
      hook.excused =
          operation->getType()->isRecordType() || IsOverwrittenByCallee(bench, operation);
      hook.inert = operation->getType()->hasFloatingRepresentation();
      const int number = bench.Add(std::move(hook), operation, access.taint);
      absl::StrAppend(&before, Workbench::Open(number), ", ", flag, "), ");
    }
    if (Writes(access.action)) absl::StrAppend(&before, flag, " = 1, ");
    bench.edits.Wrap(operation, before, "))");
  }

  // A variable loses its value each time its declaration is passed.
  const KernelWork& kernel = bench.kernel;
  ForEachNode(body, [&](const clang::Stmt* node) {
    const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(node);
    if (declarations == nullptr || !bench.InBlock(node)) return;
    // An initialiser in the same statement could give one of the others its value.
    if (!declarations->children().empty()) return;
    for (const clang::Decl* declaration : declarations->decls()) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
      const auto object = kernel.flow.variable_objects.find(variable);
      if (const auto flag = flags.find(variable); flag != flags.end()) {
        bench.edits.Wrap(node, "", absl::StrCat(" ", flag->second, " = 0;"));
      } else if (object != kernel.flow.variable_objects.end() &&
                 kernel.hooked.contains(object->second) &&
                 SpaceOf(variable->getType()) == Space::kPrivate) {
        bench.edits.Wrap(node, "", absl::StrCat(" clsan->set_", object->second, " = 0;"));
      }
    }
  });
}

}  // namespace clsan::kernels
