// Small questions about Clang's syntax trees.
#ifndef CLSAN_KERNELS_REWRITER_SYNTAX_H_
#define CLSAN_KERNELS_REWRITER_SYNTAX_H_

#include <optional>

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/AST/Stmt.h"
#include "clang/Basic/SourceManager.h"
#include "kernels/plan/plan.h"
#include "kernels/rewriter/builtins.h"

namespace clsan::kernels {

// Calls `visit` on `root` and everything under it, parents first.
template <typename Visit>
void ForEachNode(const clang::Stmt* root, const Visit& visit) {
  if (root == nullptr) return;
  visit(root);
  for (const clang::Stmt* child : root->children()) ForEachNode(child, visit);
}

inline Space SpaceOf(clang::QualType type) {
  switch (type.getAddressSpace()) {
    case clang::LangAS::opencl_global:
      return Space::kGlobal;
    case clang::LangAS::opencl_constant:
      return Space::kConstant;
    case clang::LangAS::opencl_local:
      return Space::kLocal;
    case clang::LangAS::opencl_generic:
      return Space::kGeneric;
    default:
      return Space::kPrivate;
  }
}

// Events, samplers, images and the like, or arrays of them.
inline bool IsOpaque(clang::QualType type) {
  return type->getBaseElementTypeUnsafe()->isOpenCLSpecificType();
}

// One for void and other incomplete types, as in pointer arithmetic.
inline uint64_t SizeOf(const clang::ASTContext& context, clang::QualType type) {
  return type->isIncompleteType() ? 1 : context.getTypeSizeInChars(type).getQuantity();
}

inline std::optional<int64_t> ConstantOf(const clang::ASTContext& context,
                                         const clang::Expr* expr) {
  clang::Expr::EvalResult result;
  if (!expr->EvaluateAsInt(result, context)) return std::nullopt;
  return static_cast<int64_t>(result.Val.getInt().extOrTrunc(64).getZExtValue());
}

// Empty unless the call is to a function of the language.
inline std::optional<Builtin> BuiltinOf(const clang::CallExpr* call) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  if (callee == nullptr || callee->hasBody()) return std::nullopt;
  const clang::FunctionDecl* first = callee->getFirstDecl();
  const bool declared_by_program =
      !first->isImplicit() &&
      first->getASTContext().getSourceManager().isInMainFile(first->getLocation());
  if (declared_by_program) return std::nullopt;
  return ClassifyBuiltin(callee->getNameAsString());
}

// The lvalue that `expr` is a member, component or array element of, without going through a
// pointer. Null if there is none.
inline const clang::Expr* Container(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(expr)) {
    return member->isArrow() ? nullptr : member->getBase();
  }
  if (const auto* swizzle = llvm::dyn_cast<clang::ExtVectorElementExpr>(expr)) {
    return swizzle->isArrow() ? nullptr : swizzle->getBase();
  }
  if (const auto* subscript = llvm::dyn_cast<clang::ArraySubscriptExpr>(expr)) {
    const clang::Expr* base = subscript->getBase()->IgnoreParenImpCasts();
    return base->getType()->isPointerType() ? nullptr : base;
  }
  return nullptr;
}

// The variable that `expr` is or lies in, if no pointer is involved.
inline const clang::VarDecl* RootVariable(const clang::Expr* expr) {
  while (const clang::Expr* container = Container(expr)) expr = container;
  const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(expr->IgnoreParens());
  return reference != nullptr ? llvm::dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
}

// The parts of a for, while or do loop. `body` is null for any other statement.
struct Loop {
  const clang::Stmt* init = nullptr;
  const clang::Expr* condition = nullptr;
  const clang::Expr* step = nullptr;
  const clang::Stmt* body = nullptr;
  bool tests_first = true;
};

inline Loop AsLoop(const clang::Stmt* stmt) {
  if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(stmt)) {
    return {loop->getInit(), loop->getCond(), loop->getInc(), loop->getBody()};
  }
  if (const auto* loop = llvm::dyn_cast<clang::WhileStmt>(stmt)) {
    return {.condition = loop->getCond(), .body = loop->getBody()};
  }
  if (const auto* loop = llvm::dyn_cast<clang::DoStmt>(stmt)) {
    return {.condition = loop->getCond(), .body = loop->getBody(), .tests_first = false};
  }
  return {};
}

// Where `place` is in the main file, once macros are expanded.
inline unsigned OffsetOf(const clang::ASTContext& context, clang::SourceLocation place) {
  const clang::SourceManager& sources = context.getSourceManager();
  return sources.getFileOffset(sources.getFileLoc(place));
}

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_SYNTAX_H_
