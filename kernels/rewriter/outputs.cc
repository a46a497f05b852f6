#include "kernels/rewriter/outputs.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clang/AST/ParentMap.h"
#include "kernels/rewriter/syntax.h"

namespace clsan::kernels {
namespace {

using clang::ASTContext;
using clang::QualType;
using llvm::dyn_cast;
using llvm::isa;

constexpr size_t kMaxFields = 1024;

QualType Plain(QualType type) { return type.getCanonicalType().getAtomicUnqualifiedType(); }

// What a vector or an array is made of.
QualType Component(QualType type) {
  type = Plain(QualType(type->getBaseElementTypeUnsafe(), 0));
  const auto* vector = type->getAs<clang::VectorType>();
  return vector != nullptr ? Plain(vector->getElementType()) : type;
}

bool IsFloating(const clang::Expr* expr) { return expr->getType()->hasFloatingRepresentation(); }

// Whether a function with a floating-point result gives the same one on every device. That of mad
// does once fusing is turned off.
bool IsExact(absl::string_view name) {
  constexpr const char* kPrefixes[] = {"ceil",  "clamp",  "convert_", "copysign", "fabs", "floor",
                                       "fma",   "fmin",   "mad",      "max",      "min",  "rint",
                                       "round", "select", "shuffle",  "trunc",    "vload"};
  return std::ranges::any_of(kPrefixes,
                             [&](const char* each) { return absl::StartsWith(name, each); });
}

// Returns false for a type whose bytes have no single meaning.
bool AddFields(const ASTContext& context, QualType type, const std::string& name, uint64_t offset,
               std::vector<Field>& fields) {
  type = Plain(type);
  if (fields.size() > kMaxFields || type->isIncompleteType() || type->isUnionType()) return false;
  if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
    return std::ranges::all_of(record->fields(), [&](const clang::FieldDecl* member) {
      return AddFields(context, member->getType(), name + "." + member->getNameAsString(),
                       offset + context.getFieldOffset(member) / 8, fields);
    });
  }
  uint64_t count = 1;
  if (const auto* array = context.getAsConstantArrayType(type)) {
    type = Plain(array->getElementType());
    count = array->getSize().getZExtValue();
    for (uint64_t i = 0; i < count && !type->isScalarType(); ++i) {
      const uint64_t at = offset + i * SizeOf(context, type);
      if (!AddFields(context, type, absl::StrCat(name, "[", i, "]"), at, fields)) return false;
    }
    if (!type->isScalarType()) return true;
  } else if (const auto* vector = type->getAs<clang::VectorType>()) {
    type = Plain(vector->getElementType());
    count = vector->getNumElements();
  }
  if (type->isPointerType() || count == 0) return true;
  const Number number = type->isRealFloatingType()                 ? Number::kFloat
                        : type->isSignedIntegerOrEnumerationType() ? Number::kSigned
                                                                   : Number::kUnsigned;
  fields.push_back({name, offset, number, SizeOf(context, type), count});
  return type->isScalarType() && fields.back().size <= sizeof(uint64_t);
}

Element ElementOf(const ASTContext& context, QualType type) {
  Element element = {.size = SizeOf(context, type), .fields = {}, .typed = true};
  return AddFields(context, type, "", 0, element.fields) && element.size > 0 ? element : Element{};
}

// Kernels often take `uchar*` and cast it, so the stores outweigh the declaration.
Element RealElement(const ASTContext& context, QualType declared,
                    const std::vector<QualType>& stored) {
  const auto all = [&](auto holds) { return std::ranges::all_of(stored, holds); };
  const auto is_integer = [](QualType type) { return Component(type)->isIntegerType(); };
  if (Component(declared)->isRecordType() ||
      all([&](QualType type) { return Component(type) == Component(declared); })) {
    return ElementOf(context, declared);
  }
  const QualType first = stored.front();
  if (all([&](QualType type) { return Plain(type) == Plain(first); })) {
    return ElementOf(context, first);
  }
  if (all([&](QualType type) { return Component(type) == Component(first); })) {
    return ElementOf(context, Component(first));
  }
  return all(is_integer) ? ElementOf(context, context.UnsignedCharTy) : Element{};
}

// Whether the value of `expr` goes anywhere.
bool IsUsed(const clang::ParentMap& parents, const clang::Expr* expr) {
  const clang::Stmt* parent = parents.getParent(expr);
  if (parent == nullptr || isa<clang::CompoundStmt, clang::SwitchCase, clang::LabelStmt>(parent)) {
    return parent != nullptr && llvm::isa_and_nonnull<clang::StmtExpr>(parents.getParent(parent));
  }
  if (const auto* branch = dyn_cast<clang::IfStmt>(parent)) return branch->getCond() == expr;
  if (const Loop loop = AsLoop(parent); loop.body != nullptr) return loop.condition == expr;
  if (const auto* paren = dyn_cast<clang::ParenExpr>(parent)) return IsUsed(parents, paren);
  const auto* cast = dyn_cast<clang::CastExpr>(parent);
  return cast == nullptr || cast->getCastKind() != clang::CK_ToVoid;
}

class Describer {
 public:
  explicit Describer(const Flow& flow) : flow_(flow) { Visit(*flow.entry); }

  Output Finish() && {
    const clang::FunctionDecl& kernel = *flow_.entry->function;
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
      const QualType type = parameter->getType();
      const int index = static_cast<int>(output_.elements.size());
      output_.elements.push_back(
          type->isPointerType()
              ? RealElement(kernel.getASTContext(), type->getPointeeType(), stored_[index])
              : Element{});
      if (type->isPipeType() || type->isQueueT()) {
        output_.unrepeatable = "it takes a pipe or a device queue";
      }
    }
    return std::move(output_);
  }

 private:
  void Visit(const Instance& instance) {
    if (!visited_.insert(&instance).second) return;
    for (const auto& [call, callee] : instance.calls) Visit(*callee);
    const clang::ParentMap parents(instance.function->getBody());
    for (const auto& [key, access] : instance.accesses) {
      VisitAccess(parents, key.first, key.second, access);
    }
    ForEachNode(instance.function->getBody(), [&](const clang::Stmt* node) { VisitNode(node); });
  }

  void VisitAccess(const clang::ParentMap& parents, const clang::Expr* operation,
                   const clang::Expr* operand, const Access& access) {
    const auto* call = dyn_cast<clang::CallExpr>(operation);
    QualType type = operand->getType();
    if (call != nullptr && type->isPointerType()) type = type->getPointeeType();
    for (const int target : access.address.targets) {
      const Space space = SpaceOf(type);
      output_.follows_pointers |=
          target == kAnywhere && (space == Space::kGlobal || space == Space::kGeneric);
      if (call != nullptr && IsAtomic(access.action)) VisitAtomic(parents, *call, target);
      if (!Writes(access.action)) continue;
      for (int index = 0; index < static_cast<int>(flow_.objects.size()); ++index) {
        const Object& object = flow_.objects[index];
        const bool reached =
            index == target || (target == kAnywhere && object.opaque && object.space == space);
        if (reached && object.parameter >= 0) stored_[object.parameter].push_back(type);
      }
    }
  }

  // Order does not matter to integer updates of one kind whose results are thrown away.
  void VisitAtomic(const clang::ParentMap& parents, const clang::CallExpr& call, int target) {
    const std::string name = call.getDirectCallee()->getNameAsString();
    const Builtin atomic = ClassifyBuiltin(name);
    const std::string kind = atomic.counts ? "add" : name;
    const bool commutes = atomic.action == Action::kAtomicUpdate && !atomic.exchanges &&
                          !IsFloating(&call) && !IsUsed(parents, &call) &&
                          atomic_kinds_.try_emplace(target, kind).first->second == kind;
    if (!commutes) {
      output_.unrepeatable =
          absl::StrCat("its atomics (", name, ") make the order of work-items matter");
    }
  }

  void VisitNode(const clang::Stmt* node) {
    if (const auto* cast = dyn_cast<clang::CastExpr>(node)) {
      output_.makes_integers |= cast->getType()->isIntegerType() && IsFloating(cast->getSubExpr());
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(node)) {
      output_.makes_integers |= IsFloating(binary->getRHS()) && !IsFloating(binary);
    } else if (const auto* bits = dyn_cast<clang::AsTypeExpr>(node)) {
      output_.makes_integers |= IsFloating(bits->getSrcExpr()) && !IsFloating(bits);
    } else if (const auto* reference = dyn_cast<clang::DeclRefExpr>(node)) {
      const auto* variable = dyn_cast<clang::VarDecl>(reference->getDecl());
      if (variable != nullptr && SpaceOf(variable->getType()) == Space::kGlobal &&
          !variable->getType().isConstant(variable->getASTContext())) {
        output_.unrepeatable = "it keeps state in a program-scope variable";
      }
    } else if (isa<clang::AsmStmt>(node)) {
      output_.unportable = "it has inline assembly";
    } else if (const auto* call = dyn_cast<clang::CallExpr>(node)) {
      if (const std::optional<Builtin> builtin = BuiltinOf(call)) VisitBuiltin(*call, *builtin);
    }
  }

  void VisitBuiltin(const clang::CallExpr& call, const Builtin& builtin) {
    const std::string name = call.getDirectCallee()->getNameAsString();
    if (name == "printf") output_.unrepeatable = "a rerun would repeat what it prints";
    if (name == "enqueue_kernel") output_.unrepeatable = "it enqueues kernels";
    if (absl::StrContains(name, "sub_group")) {
      output_.unportable = "it uses sub-groups, whose size is the device's choice";
    }
    output_.sees_groups |= absl::StrContains(name, "local") || absl::StrContains(name, "group") ||
                           builtin.kind == Builtin::kBarrier;
    output_.approximates |= IsFloating(&call) && !IsExact(name);
    output_.makes_integers |= call.getType()->hasIntegerRepresentation() &&
                              std::ranges::any_of(call.arguments(), IsFloating);
  }

  const Flow& flow_;
  Output output_;
  std::set<const Instance*> visited_;
  std::map<int, std::vector<QualType>> stored_;  // By parameter.
  std::map<int, std::string> atomic_kinds_;      // By target.
};

}  // namespace

Output DescribeOutput(const Flow& flow) { return Describer(flow).Finish(); }

}  // namespace clsan::kernels
