// Hooks for loads, stores and the built-in functions that access memory.
#include <algorithm>
#include <set>

#include "clang/AST/Attr.h"
#include "kernels/rewriter/workbench.h"

namespace clsan::kernels {
namespace {

using llvm::dyn_cast;

// How to write a built-in type ahead of the program's own declarations. Empty for other types.
std::string TypeName(const clang::ASTContext& context, clang::QualType type) {
  type = type.getCanonicalType().getUnqualifiedType();
  if (type->isPointerType()) {
    const clang::QualType element = type->getPointeeType();
    return absl::StrCat(element.isConstQualified() ? "const " : "", Qualifier(SpaceOf(element)),
                        " ", TypeName(context, element), "*");
  }
  if (const auto* vector = type->getAs<clang::ExtVectorType>()) {
    const unsigned count = vector->getNumElements();
    if (count != 2 && count != 3 && count != 4 && count != 8 && count != 16) return "";
    return absl::StrCat(TypeName(context, vector->getElementType()), count);
  }
  if (!type->isBuiltinType() || type->isBooleanType()) return "";
  if (!type->isIntegerType()) return type.getAsString(context.getPrintingPolicy());
  const uint64_t size = SizeOf(context, type);
  if (size > 8) return "";
  return absl::StrCat(type->isUnsignedIntegerType() ? "u" : "", size == 1   ? "char"
                                                                : size == 2 ? "short"
                                                                : size == 4 ? "int"
                                                                            : "long");
}

uint64_t AlignmentOf(const clang::ASTContext& context, clang::QualType type) {
  return type->isIncompleteType() ? 1 : context.getTypeAlignInChars(type).getQuantity();
}

// Whether the lvalue may lie at less than the alignment that its type has by nature.
bool IsPacked(const clang::ASTContext& context, const clang::Expr* lvalue) {
  const uint64_t natural = AlignmentOf(context, lvalue->getType().getCanonicalType());
  for (const clang::Expr* part = lvalue; part != nullptr; part = Container(part)) {
    if (AlignmentOf(context, part->getType()) < natural) return true;
    const auto* member = dyn_cast<clang::MemberExpr>(part->IgnoreParens());
    if (member != nullptr &&
        static_cast<uint64_t>(context.getDeclAlign(member->getMemberDecl()).getQuantity()) <
            natural) {
      return true;
    }
  }
  return false;
}

// An argument as the program wrote it, before conversion to the parameter's address space.
const clang::Expr* AsWritten(const clang::Expr* argument) {
  while (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(argument)) {
    if (!cast->getSubExpr()->isPRValue() || !cast->getSubExpr()->getType()->isPointerType()) break;
    argument = cast->getSubExpr();
  }
  return argument;
}

class AccessHooker {
 public:
  explicit AccessHooker(Workbench& bench)
      : bench_(bench),
        context_(bench.kernel.context),
        source_(bench.kernel.source),
        objects_(bench.kernel.plan.objects) {}

  void Run() {
    // An object's address is noted where it is named, which is before any pointer to it exists.
    for (const auto& [reference, object] : bench_.instance.references) {
      if (!bench_.kernel.hooked.contains(object)) continue;
      const std::string name = source_.Of(reference);
      bench_.edits.Wrap(reference,
                        absl::StrCat("(*(clsan->base_", object, " = (const volatile ",
                                     Qualifier(objects_[object].space), " char*)&", name, ", &"),
                        "))");
    }
    for (const auto& [key, access] : bench_.instance.accesses) {
      const auto [operation, operand] = key;
      const size_t next = bench_.kernel.plan.hooks.size();
      if (const auto* call = dyn_cast<clang::CallExpr>(operation)) {
        HookCall(call, operand, access);
      } else {
        HookLvalue(operation, operand, access);
      }
      if (bench_.kernel.plan.hooks.size() > next)
        bench_.kernel.sites[{&bench_.instance, operand}] = static_cast<int>(next);
    }
  }

 private:
  // Fills in where a pointer to `space` can lead, and notes the access on those objects.
  Hook Describe(const Access& access, Space space) {
    Hook hook = {.action = access.action, .space = space};
    const std::set<int>& targets = access.address.targets;
    hook.open = *targets.begin() < 0;
    for (int index = 0; index < static_cast<int>(objects_.size()); ++index) {
      Object& object = objects_[index];
      const bool fits =
          object.space == space || (space == Space::kGeneric && object.space != Space::kConstant &&
                                    object.space != Space::kImage);
      const bool strays = targets.contains(kAnywhere) && object.space != Space::kPrivate;
      if (!fits || !(targets.contains(index) || strays)) continue;
      hook.objects.push_back(index);
      object.read |= Reads(access.action);
      object.written |= Writes(access.action);
      // An item does not know the address of a variable that it never names, and one private
      // variable can be mistaken for another that used to be at its address.
      const bool mistakable = strays || (object.space == Space::kPrivate && targets.size() > 1);
      if (mistakable && object.parameter < 0) object.tracks_unset = false;
    }
    if (targets.size() == 1 && !hook.open && !hook.objects.empty() && access.address.formula) {
      hook.address = access.address.formula;
      hook.guards = access.guards.comparisons;
      hook.guards_suffice = access.guards.sufficient;
    }
    return hook;
  }

  bool NeedsCheck(const Hook& hook) const {
    if (hook.objects.empty()) return false;
    const Object& object = objects_[hook.objects.front()];
    if (object.parameter >= 0 || object.space == Space::kLocal || object.tracks_unset) return true;
    const std::optional<uint64_t> at = AsConstant(hook.address);
    return !at || *at >= object.size || *at + hook.offset + hook.size > object.size;
  }

  // Even if its pointer is generic.
  bool StaysIn(const Hook& hook, Space space) const {
    const auto is_in = [&](int object) { return objects_[object].space == space; };
    return hook.space == space || (!hook.open && std::ranges::all_of(hook.objects, is_in));
  }

  void StopTrackingUnset(const Hook& hook) {
    for (const int object : hook.objects) objects_[object].tracks_unset = false;
  }

  void HookLvalue(const clang::Expr* operation, const clang::Expr* lvalue, const Access& access) {
    const clang::QualType type = lvalue->getType();
    // A component has no address, so the hook gets that of its vector: the anchor.
    const clang::Expr* anchor = lvalue->IgnoreParens();
    std::vector<uint32_t> components;
    bool known_components = true;
    while (anchor->isGLValue()) {
      const auto* swizzle = dyn_cast<clang::ExtVectorElementExpr>(anchor);
      const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(anchor);
      if (swizzle != nullptr) {
        llvm::SmallVector<uint32_t> chosen;
        swizzle->getEncodedElementAccess(chosen);
        for (uint32_t& component : components) component = chosen[component % chosen.size()];
        if (components.empty()) components.assign(chosen.begin(), chosen.end());
        anchor = swizzle->getBase()->IgnoreParens();
      } else if (subscript != nullptr && subscript->getBase()->getType()->isVectorType()) {
        known_components = false;
        anchor = subscript->getBase()->IgnoreParens();
      } else {
        break;
      }
    }
    const bool by_pointer = !anchor->isGLValue();
    const clang::QualType whole =
        by_pointer ? anchor->getType()->getPointeeType() : anchor->getType();
    Hook hook = Describe(access, SpaceOf(whole));
    hook.size = hook.extent = SizeOf(context_, whole);
    hook.alignment = AlignmentOf(context_, whole);
    hook.exact = known_components;
    if (known_components && !components.empty()) Narrow(hook, whole, components);
    const bool packed = !by_pointer && IsPacked(context_, anchor);
    if (packed) hook.alignment = 1;
    if (!NeedsCheck(hook)) return;
    if (!hook.exact && Writes(hook.action)) StopTrackingUnset(hook);
    hook.is_volatile = whole.isVolatileQualified();
    hook.excused = type->isRecordType() || IsOverwrittenByCallee(bench_, operation);
    hook.inert = type->hasFloatingRepresentation() &&
                 (StaysIn(hook, Space::kPrivate) || StaysIn(hook, Space::kLocal));
    hook.expression = source_.Of(lvalue);
    if (hook.action == Action::kRead) ClassifyRead(hook, operation, access);

    const std::string name = type->isPointerType() ? "" : TypeName(context_, type);
    const bool plain = !name.empty() && !packed && hook.exact && components.size() <= 1;
    if (plain && hook.action != Action::kUpdate) {
      const auto* assignment = dyn_cast<clang::BinaryOperator>(operation);
      hook.form = assignment != nullptr ? Form::kStore : Form::kLoad;
      hook.types = {name};
      std::vector<Edits::Piece> pieces = {
          Open(std::move(hook), lvalue, access) + (by_pointer ? "(" : "&("), anchor, ")"};
      if (assignment != nullptr) pieces.insert(pieces.end(), {", ", assignment->getRHS()});
      pieces.emplace_back(")");
      bench_.edits.Replace(operation, std::move(pieces));
      return;
    }

    hook.form = Form::kRedirect;
    const std::string open = Open(std::move(hook), lvalue, access);
    if (by_pointer) {
      RedirectPointer(anchor, open);
    } else if (packed) {
      const std::string member =
          context_.removeAddrSpaceQualType(whole).getCanonicalType().getAsString(
              context_.getPrintingPolicy());
      bench_.edits.Wrap(
          anchor,
          absl::StrCat("(((", Qualifier(SpaceOf(whole)), " struct __attribute__((packed)) { ",
                       member, " value; }*)", open, "&("),
          ")))->value)");
    } else {
      bench_.edits.Wrap(
          anchor, absl::StrCat("(*(__typeof__(&(", source_.Of(anchor), ")))", open, "&("), ")))");
    }
  }

  void Narrow(Hook& hook, clang::QualType whole, const std::vector<uint32_t>& components) const {
    const std::set<uint32_t> distinct(components.begin(), components.end());
    const uint64_t element = SizeOf(context_, whole->castAs<clang::VectorType>()->getElementType());
    hook.offset = *distinct.begin() * element;
    hook.size = (*distinct.rbegin() + 1) * element - hook.offset;
    hook.alignment = element;
    hook.exact = hook.size == distinct.size() * element;
  }

  // Whether a load only moves its value to scratch memory or a variable. Correct kernels do that
  // with the spare elements of a tile, and let idle items compute on their private variables.
  bool IsStaged(const Hook& hook, const clang::Expr* load) const {
    const auto computes = [](const clang::Stmt* node) {
      const auto* unary = llvm::dyn_cast_or_null<clang::UnaryOperator>(node);
      const auto* binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(node);
      return binary != nullptr ? !binary->isAssignmentOp()
                               : unary != nullptr && unary->isArithmeticOp();
    };
    const clang::Stmt* user = load;
    do {
      user = bench_.parents.getParentIgnoreParenCasts(const_cast<clang::Stmt*>(user));
    } while (StaysIn(hook, Space::kPrivate) && computes(user));
    const auto* binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(user);
    const bool assigns = binary != nullptr && binary->getOpcode() == clang::BO_Assign;
    if (!assigns && !llvm::isa_and_nonnull<clang::DeclStmt>(user)) return false;
    const Space target = assigns ? SpaceOf(binary->getLHS()->getType()) : Space::kPrivate;
    const bool from_buffer = hook.space == Space::kGlobal || hook.space == Space::kConstant;
    return from_buffer ? target == Space::kLocal : target != Space::kGlobal;
  }

  void ClassifyRead(Hook& hook, const clang::Expr* load, const Access& read) {
    hook.staged = IsStaged(hook, load);
    if (hook.space == Space::kPrivate || hook.space == Space::kConstant) return;
    for (const auto& [key, other] : bench_.instance.accesses) {
      if (!Writes(other.action) || other.address.targets != read.address.targets) continue;
      hook.own |= source_.Of(key.second) == hook.expression;
      if (!IsAtomic(other.action)) continue;
      const auto* atomic = llvm::cast<clang::CallExpr>(key.first);
      const bool comes_first =
          OffsetOf(context_, load->getBeginLoc()) < OffsetOf(context_, atomic->getEndLoc());
      hook.peeks |= comes_first && !BuiltinOf(atomic)->counts;
    }
  }

  void HookCall(const clang::CallExpr* call, const clang::Expr* operand, const Access& access) {
    const Builtin builtin = *BuiltinOf(call);
    const bool is_image = operand->getType()->isImageType();
    const clang::Expr* pointer = AsWritten(operand);
    const clang::QualType element =
        is_image ? operand->getType() : pointer->getType()->getPointeeType();
    Hook hook = Describe(access, is_image ? Space::kImage : SpaceOf(element));
    hook.builtin = call->getDirectCallee()->getNameAsString();
    hook.alignment = AlignmentOf(context_, element);
    hook.size = hook.extent = SizeOf(context_, element) * builtin.width;

    switch (builtin.kind) {
      case Builtin::kImageRead:
      case Builtin::kImageWrite:
        if (!MustBeInRange(call)) break;
        if (call->getArg(1)->getType()->isSamplerT()) {
          HookCoordinates(std::move(hook), call, access);
        } else {
          StandIn(Form::kImage, std::move(hook), call, access);
        }
        break;
      case Builtin::kCopy:
        if (operand == call->getArg(0)) {
          StopTrackingUnset(hook);
          StandIn(Form::kCopy, std::move(hook), call, access);
        } else {
          hook.form = Form::kCopySource;
          bench_.Add(std::move(hook), call, access.address.taint);
        }
        break;
      case Builtin::kVectorLoad:
      case Builtin::kVectorStore:
        if (NeedsCheck(hook)) HookVectorAccess(call, builtin, std::move(hook), access);
        break;
      case Builtin::kAtomic:
      case Builtin::kSecondResult:
        if (!NeedsCheck(hook)) break;
        hook.form = Form::kRedirect;
        RedirectPointer(pointer, Open(std::move(hook), call, access));
        break;
      default:
        StopTrackingUnset(hook);
        for (const int object : hook.objects) objects_[object].opaque = true;
    }
  }

  // Whether coordinates outside the image are undefined for this call, and can be checked.
  bool MustBeInRange(const clang::CallExpr* call) const {
    const bool writes = call->getType()->isVoidType();
    if (call->getNumArgs() == 2) return true;
    if (call->getNumArgs() != 3) return false;
    if (writes) return true;
    if (!call->getArg(1)->getType()->isSamplerT() ||
        !call->getArg(2)->getType()->hasIntegerRepresentation()) {
      return false;
    }
    const clang::Expr* sampler = call->getArg(1)->IgnoreParenImpCasts();
    if (const clang::VarDecl* variable = RootVariable(sampler)) {
      if (!variable->hasInit()) return false;
      sampler = variable->getInit()->IgnoreParenImpCasts();
    }
    constexpr int64_t kAddressingModeBits = 0xe;  // All clear in CLK_ADDRESS_NONE.
    const std::optional<int64_t> bits = ConstantOf(context_, sampler);
    return bits && (*bits & kAddressingModeBits) == 0;
  }

  // The call stays as it is: NVIDIA loses a program-scope sampler that is passed to a function.
  void HookCoordinates(Hook hook, const clang::CallExpr* call, const Access& access) {
    const clang::Expr* image = call->getArg(0);
    const std::string type = TypeName(context_, call->getArg(2)->getType());
    hook.form = Form::kImage;
    hook.builtin.clear();
    hook.types = {type, TypeName(context_, image->getType()), type};
    const int number = bench_.Add(std::move(hook), call, access.address.taint);
    bench_.edits.Wrap(call->getArg(2),
                      absl::StrCat(Workbench::Open(number), ", ", source_.Of(image), ", "), ")");
  }

  void StandIn(Form form, Hook hook, const clang::CallExpr* call, const Access& access) {
    hook.form = form;
    hook.types = {TypeName(context_, call->getType())};
    for (const clang::Expr* argument : call->arguments()) {
      hook.types.push_back(TypeName(context_, argument->getType()));
    }
    bench_.Redirect(call, Workbench::Open(bench_.Add(std::move(hook), call, access.address.taint)));
  }

  void HookVectorAccess(const clang::CallExpr* call, const Builtin& builtin, Hook hook,
                        const Access& access) {
    const clang::Expr* pointer = AsWritten(call->getArg(call->getNumArgs() - 1));
    const clang::Expr* index = call->getArg(call->getNumArgs() - 2);
    const clang::Expr* value = call->getArg(0);
    const std::vector<Edits::Piece> address = {"((", pointer, ") + (size_t)(", index,
                                               absl::StrCat(") * ", builtin.stride, ")")};
    const bool stores = builtin.kind == Builtin::kVectorStore;
    const std::string name = hook.builtin;
    std::vector<Edits::Piece> pieces;
    if (!stores) ClassifyRead(hook, call, access);
    if (!builtin.converts) {
      hook.form = stores ? Form::kVectorStore : Form::kLoad;
      hook.types = {TypeName(context_, stores ? value->getType() : call->getType()),
                    TypeName(context_, pointer->getType()->getPointeeType())};
      pieces = {Open(std::move(hook), call, access)};
      pieces.insert(pieces.end(), address.begin(), address.end());
      if (stores) pieces.insert(pieces.end(), {", ", value});
      pieces.emplace_back(")");
    } else {
      hook.form = Form::kRedirect;
      pieces = {name + "("};
      if (stores) pieces.insert(pieces.end(), {value, ", "});
      pieces.emplace_back(
          absl::StrCat("0, ", CastLike(pointer), Open(std::move(hook), call, access)));
      pieces.insert(pieces.end(), address.begin(), address.end());
      pieces.emplace_back("))");
    }
    bench_.edits.Replace(call, std::move(pieces));
  }

  std::string CastLike(const clang::Expr* pointer) const {
    return absl::StrCat("(__typeof__((", source_.Of(pointer), ") + 0))");
  }

  void RedirectPointer(const clang::Expr* pointer, const std::string& open) {
    bench_.edits.Wrap(pointer, absl::StrCat("(", CastLike(pointer), open, "("), ")))");
  }

  // The start of the call to a new hook, up to its pointer. NVIDIA's compiler needs the cast, since
  // it takes an unqualified pointer as generic.
  std::string Open(Hook hook, const clang::Stmt* node, const Access& access) {
    const char* cast = hook.space == Space::kPrivate ? "(const volatile __private void*)" : "";
    return absl::StrCat(Workbench::Open(bench_.Add(std::move(hook), node, access.address.taint)),
                        ", ", cast);
  }

  Workbench& bench_;
  const clang::ASTContext& context_;
  const SourceText& source_;
  std::vector<Object>& objects_;
};

}  // namespace

void HookAccesses(Workbench& bench) { AccessHooker(bench).Run(); }

}  // namespace clsan::kernels
