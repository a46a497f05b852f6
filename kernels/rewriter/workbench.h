// What the passes that place hooks share while they work on one instance of a function.
#ifndef CLSAN_KERNELS_REWRITER_WORKBENCH_H_
#define CLSAN_KERNELS_REWRITER_WORKBENCH_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clang/AST/ParentMap.h"
#include "kernels/plan/plan.h"
#include "kernels/rewriter/edits.h"
#include "kernels/rewriter/flow.h"
#include "kernels/rewriter/syntax.h"

namespace clsan::kernels {

// Whether a piece of code makes the whole work-group meet.
enum class Meets : uint8_t { kNever, kPerhaps, kSurely };

struct KernelWork {
  const clang::ASTContext& context;
  const FlatSource& flat;
  const SourceText& source;
  const Flow& flow;
  Plan& plan;
  std::set<int> hooked;  // The objects that hooks refer to.
  bool may_vote = true;
  bool votes_failed = false;  // Some branch that controls a barrier cannot be voted on.
  bool has_atomic = false;
  bool has_fence = false;   // Or something else that lets an atomic operation order plain accesses.
  bool has_outlet = false;  // A built-in function takes values out of an item, unseen by hooks.
  Taint steering = 0;       // Of all repeatable hooks.
  std::map<const Instance*, Meets> meets;
  // The hook of each access by its lvalue or argument, and of each vote by its condition.
  std::map<std::pair<const Instance*, const clang::Expr*>, int> sites;
};

struct Workbench {
  Workbench(KernelWork& kernel, const Instance& instance)
      : kernel(kernel), instance(instance), parents(instance.function->getBody()) {}

  // Adds the hook to the plan, as being at `node`. Returns its number.
  int Add(Hook hook, const clang::Stmt* node, Taint taint) {
    const clang::SourceManager& sources = kernel.context.getSourceManager();
    hook.line = kernel.flat.origins.at(sources.getExpansionLineNumber(node->getBeginLoc()) - 1);
    hook.function = instance.function->getNameAsString();
    if (hook.expression.empty()) hook.expression = kernel.source.Of(node);
    hook.repeatable = (taint & kData) == 0;
    hook.same_in_all_groups = (taint & (kData | kWhichGroup)) == 0;
    if (hook.repeatable) kernel.steering |= taint;
    kernel.plan.hooks.push_back(std::move(hook));
    return static_cast<int>(kernel.plan.hooks.size()) - 1;
  }

  // The start of a call to a hook, up to its first argument.
  static std::string Open(int hook) { return absl::StrCat("clsan_hook_", hook, "(clsan"); }

  // Makes `call` a call of something else, which `opening` begins.
  void Redirect(const clang::CallExpr* call, const std::string& opening) {
    std::vector<Edits::Piece> pieces = {opening};
    for (const clang::Expr* argument : call->arguments()) {
      pieces.insert(pieces.end(), {", ", argument});
    }
    pieces.emplace_back(")");
    edits.Replace(call, std::move(pieces));
  }

  bool InBlock(const clang::Stmt* stmt) const {
    return llvm::isa_and_nonnull<clang::CompoundStmt>(parents.getParent(stmt));
  }

  KernelWork& kernel;
  const Instance& instance;
  const clang::ParentMap parents;
  Edits edits;
};

// Whether a load only gives an argument to a function that assigns it before any use.
bool IsOverwrittenByCallee(const Workbench& bench, const clang::Expr* load);

// The passes, in the order in which they must run. Callees come before their callers.
void HookAccesses(Workbench& bench);
void HookUnsetVariables(Workbench& bench);
void HookSynchronisation(Workbench& bench);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_WORKBENCH_H_
