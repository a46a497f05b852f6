#include "kernels/rewriter/planner.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "absl/strings/str_replace.h"
#include "clang/AST/TypeLoc.h"
#include "kernels/rewriter/frontend.h"
#include "kernels/rewriter/outputs.h"
#include "kernels/rewriter/script_writer.h"
#include "kernels/rewriter/workbench.h"

namespace clsan::kernels {
namespace {

using clang::FunctionDecl;
using llvm::dyn_cast;

// Drivers take about a second to compile a hundred hooks.
constexpr int kManyPrivateHooks = 300;
constexpr size_t kMaxHooks = 6000;

// Places the hooks, and prints the program with a copy of each function for each set of hooks.
class Twinner {
 public:
  explicit Twinner(KernelWork& kernel) : kernel_(kernel), source_(kernel.source) {
    Visit(*kernel.flow.entry);
  }

  std::string Print() const {
    std::string text;
    size_t at = 0;
    for (const clang::Decl* declaration : kernel_.context.getTranslationUnitDecl()->decls()) {
      const auto* function = dyn_cast<FunctionDecl>(declaration);
      if (function == nullptr || function->isImplicit() ||
          !kernel_.context.getSourceManager().isInMainFile(function->getLocation())) {
        continue;
      }
      const auto [begin, end, replacement] = Rewrite(*function);
      if (begin < at) continue;
      absl::StrAppend(&text, source_.all().substr(at, begin - at), replacement);
      at = end;
    }
    return text + source_.all().substr(at);
  }

 private:
  struct Clone {
    std::string name;
    std::string body;
  };

  // Returns the name of the instance's clone, or nothing if the function needs no change.
  std::string Visit(const Instance& instance) {
    if (const auto it = names_.find(&instance); it != names_.end()) return it->second;
    for (const auto& [call, callee] : instance.calls) Visit(*callee);

    Workbench bench(kernel_, instance);
    HookAccesses(bench);
    HookUnsetVariables(bench);
    HookSynchronisation(bench);
    for (const auto& [call, callee] : instance.calls) {
      if (!names_[callee].empty()) bench.Redirect(call, names_[callee] + "(clsan");
    }
    const FunctionDecl* function = instance.function;
    const bool is_entry = &instance == kernel_.flow.entry;
    if (!is_entry && bench.edits.empty()) {
      unchanged_.insert(function);
      return names_[&instance];
    }

    ForEachNode(function->getBody(), [&](const clang::Stmt* node) {
      if (const auto* cast = dyn_cast<clang::CStyleCastExpr>(node)) GuardVectorCast(bench, cast);
      const auto* leave = dyn_cast<clang::ReturnStmt>(node);
      if (!is_entry || leave == nullptr) return;
      if (const clang::Expr* value = leave->getRetValue()) {
        bench.edits.Replace(node, {"if (", value, ", 0) {} else goto clsan_done"});
      } else {
        bench.edits.Replace(node, {"goto clsan_done"});
      }
    });
    if (is_entry)
      bench.edits.WrapInside(function->getBody(), " CLSAN_ENTER ", "clsan_done: CLSAN_LEAVE ");
    const std::string name =
        absl::StrCat("clsan_", function->getNameAsString(), "_", names_.size());
    clones_[function].push_back({name, bench.edits.Render(source_, function->getBody())});
    return names_[&instance] = name;
  }

  // An edit that starts with a parenthesis would turn (float4)a.b into a vector literal.
  void GuardVectorCast(Workbench& bench, const clang::CStyleCastExpr* cast) const {
    if (!cast->getType()->isVectorType() || cast->getRParenLoc().isMacroID()) return;
    const size_t next =
        source_.all().find_first_not_of(" \n", OffsetOf(kernel_.context, cast->getRParenLoc()) + 1);
    if (source_.all()[next] != '(') bench.edits.Wrap(cast->getSubExpr(), "(", ")");
  }

  std::string Parameters(const FunctionDecl& function) const {
    if (function.getNumParams() == 0) return "";
    const auto [begin, end] = source_.Range(function.getFunctionTypeLoc().getParensRange());
    return source_.all().substr(begin + 1, end - begin - 2);
  }

  // The stretch of a declaration to replace, and its replacement.
  std::tuple<size_t, size_t, std::string> Rewrite(const FunctionDecl& function) const {
    const bool defines = function.doesThisDeclarationHaveABody();
    const FunctionDecl* definition = function.getDefinition();
    const auto clones = clones_.find(definition);
    const bool is_entry = definition == kernel_.flow.entry->function;
    if (!defines && (clones == clones_.end() || is_entry)) return {};
    const std::string parameters = Parameters(function);

    if (is_entry) {
      const size_t name = source_.Range(function.getLocation()).first;
      const size_t closed = source_.Range(function.getFunctionTypeLoc().getParensRange()).second;
      const auto [body, end] = source_.Range(function.getBody()->getSourceRange());
      return {name, end,
              absl::StrCat(kTwinName, "(", parameters, parameters.empty() ? "" : ", ",
                           "CLSAN_PARAMETERS)", source_.all().substr(closed, body - closed),
                           clones->second.front().body)};
    }

    // A definition that nothing calls any more becomes a declaration.
    size_t end = source_.Range(function.getEndLoc()).second;
    if (!defines) end = source_.all().find(';', end) + 1;
    const bool drops = defines && !unchanged_.contains(&function);
    const size_t begin = drops ? source_.Range(function.getBody()->getSourceRange()).first : end;
    std::string text = drops ? ";" : "";
    if (clones != clones_.end()) {
      std::string result =
          function.getReturnType().getAsString(kernel_.context.getPrintingPolicy());
      // NVIDIA's compiler takes an unqualified pointer as generic, in every version of the
      // language.
      if (!kernel_.context.getLangOpts().OpenCLGenericAddressSpace)
        absl::StrReplaceAll({{"__private", ""}}, &result);
      for (const Clone& clone : clones->second) {
        absl::StrAppend(&text, "\nCLSAN_CLONE ", result, " ", clone.name,
                        "(__private clsan_context* clsan", parameters.empty() ? "" : ", ",
                        parameters, ")", defines ? clone.body : ";");
      }
    }
    return {begin, end, text};
  }

  KernelWork& kernel_;
  const SourceText& source_;
  std::map<const Instance*, std::string> names_;
  std::map<const FunctionDecl*, std::vector<Clone>> clones_;
  std::set<const FunctionDecl*> unchanged_;
};

const FunctionDecl* FindKernel(const clang::ASTContext& context, const std::string& name) {
  for (const clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
    const auto* function = dyn_cast<FunctionDecl>(declaration);
    if (function != nullptr && function->doesThisDeclarationHaveABody() &&
        function->getNameAsString() == name) {
      return function;
    }
  }
  return nullptr;
}

void StopTrackingUnset(Plan& plan, bool (*which)(const Object&)) {
  for (Object& object : plan.objects) object.tracks_unset &= !which(object);
}

// The parameters that a formula is made of.
Taint ParametersIn(const Polynomial& polynomial, const std::vector<Quotient>& quotients) {
  Taint taint = 0;
  for (const auto& [symbols, coefficient] : polynomial) {
    for (const int symbol : symbols) {
      if (symbol >= kParameter && symbol < kQuotient) taint |= ParameterTaint(symbol - kParameter);
      if (symbol < kQuotient || symbol >= kIteration) continue;
      const Quotient& quotient = quotients[symbol - kQuotient];
      taint |=
          ParametersIn(quotient.dividend, quotients) | ParametersIn(quotient.divisor, quotients);
    }
  }
  return taint;
}

void PlanKernel(const clang::ASTContext& context, const FlatSource& flat, Plan& plan) {
  const FunctionDecl* function = FindKernel(context, plan.kernel);
  const Flow flow = function != nullptr ? FollowValues(*function)
                                        : Flow{.failure = "its source has no such kernel"};
  plan.failure = flow.failure;
  if (!plan.failure.empty()) return;
  plan.refusal = flow.refusal;
  plan.objects = flow.objects;
  plan.quotients = flow.quotients;
  plan.output = DescribeOutput(flow);
  StopTrackingUnset(plan, [](const Object& object) { return object.opaque; });

  // A first round shows which objects need hooks, and whether every needed vote is possible.
  const SourceText source(context);
  KernelWork trial = {context, flat, source, flow, plan};
  const Twinner discarded(trial);
  const auto is_private_access = [](const Hook& hook) {
    return hook.space == Space::kPrivate && !hook.objects.empty();
  };
  const auto tracks_private = [](const Object& object) {
    return object.space == Space::kPrivate && object.tracks_unset;
  };
  if (std::ranges::count_if(plan.hooks, is_private_access) > kManyPrivateHooks &&
      std::ranges::any_of(plan.objects, tracks_private)) {
    StopTrackingUnset(plan, [](const Object& object) { return object.space == Space::kPrivate; });
    plan.gaps.push_back({"reads of unset private arrays", "the kernel is too large"});
  }
  if (trial.votes_failed) {
    plan.gaps.push_back({"barrier divergence",
                         "a switch, a goto, an operator or a nested exit controls a barrier"});
  }
  KernelWork kernel = {context, flat, source, flow, plan};
  kernel.may_vote = !trial.votes_failed;
  for (const Hook& hook : std::exchange(plan.hooks, {})) {
    kernel.hooked.insert(hook.objects.begin(), hook.objects.end());
  }
  plan.text = Twinner(kernel).Print();
  plan.orders_by_atomics = kernel.has_atomic && kernel.has_fence;
  if (plan.orders_by_atomics)
    plan.gaps.push_back(
        {"races", "it has locks or fences that may order them, so they are only notes"});
  plan.steered_by_groups = (kernel.steering & kGroups) != 0;
  const bool has_outlet = kernel.has_outlet || plan.output.makes_integers ||
                          plan.output.follows_pointers ||
                          std::ranges::any_of(plan.objects, &Object::opaque);
  for (Hook& hook : plan.hooks) {
    hook.inert &= !has_outlet;
    if (hook.address) kernel.steering |= ParametersIn(*hook.address, plan.quotients);
    for (const Comparison& guard : hook.guards) {
      kernel.steering |=
          ParametersIn(guard.left, plan.quotients) | ParametersIn(guard.right, plan.quotients);
    }
  }

  for (const clang::ParmVarDecl* parameter : function->parameters()) {
    const Taint taint = ParameterTaint(static_cast<int>(plan.parameters.size()));
    plan.parameters.push_back({.name = parameter->getNameAsString(),
                               .is_signed = parameter->getType()->isSignedIntegerType(),
                               .steers = (kernel.steering & taint) != 0});
  }
  for (int index = 0; index < static_cast<int>(plan.objects.size()); ++index) {
    const int parameter = plan.objects[index].parameter;
    if (parameter < 0) continue;
    plan.parameters[parameter].object = index;
    plan.objects[index].staged = (flow.staged & ParameterTaint(parameter)) != 0;
  }
  if (source.failed()) plan.refusal = "it accesses memory inside a macro of the language";
  if (plan.hooks.size() > kMaxHooks) plan.refusal = "it is too large to instrument";
  if (!plan.refusal.empty()) {
    plan.hooks.clear();
    plan.text.clear();
  }
  plan.script = WriteScript(kernel);
}

}  // namespace

Plan MakePlan(const PlanRequest& request) {
  Plan plan = {.kernel = request.kernel};
  const auto use = [&](clang::ASTContext& context) { PlanKernel(context, request.source, plan); };
  const absl::Status parsed = Parse(request.source, {}, use);
  // Drivers let programs use `asm`, and parts of OpenCL C 2.0 that they do not admit to having.
  if (!parsed.ok() && !Parse(request.source, {"-fasm"}, use).ok() &&
      !Parse(request.source, {"-cl-std=CL2.0"}, use).ok())
    plan.failure = std::string(parsed.message());
  return plan;
}

}  // namespace clsan::kernels
