// A kernel cut down to its control flow, its integer arithmetic and its use of the memory that a
// work-group has to itself: enough for the host to rehearse what any one group will do.
#ifndef CLSAN_KERNELS_PLAN_SCRIPT_H_
#define CLSAN_KERNELS_PLAN_SCRIPT_H_

#include <cstdint>
#include <vector>

namespace clsan::kernels {

// Each gives every work-item an integer, which may be unknown.
enum class Op : uint8_t {
  // These have no effect of their own. All run their operands in order.
  kUnknown,
  kLast,      // The value of its last operand.
  kConstant,  // `number`.
  kSymbol,    // The Symbol `number`.
  kVariable,  // The variable `number`.
  // Two operands of the step's type.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kAnd,
  kOr,
  kXor,
  kMin,
  kMax,
  kLess,
  kGreater,
  kEqual,

  kAssign,  // (value), to the variable `number`, giving it back.
  kAccess,  // (address), by the hook `number`.
  kVote,    // (condition), by the hook `number`, giving it back.
  kMeet,    // (fence flags): the whole group must come here.
  kIf,      // (condition, then, else)
  kLoop,    // (condition, body, step). `number` says whether it tests before the first pass.
  kSwitch,  // (body), which is entered at any kCase, or not at all.
  kCase,
  kBreak,
  kContinue,
  kCall,  // Of the routine `number`.
  kReturn,
};

inline bool HasEffect(Op op) { return op >= Op::kAssign; }

struct Step {
  Op op = Op::kUnknown;
  int64_t number = 0;
  std::vector<Step> operands;
  int bits = 64;  // The type, of arithmetic.
  bool is_signed = true;
};

// An address is an object's start plus an offset in bytes.
constexpr int64_t StartOf(int object) { return (int64_t{object} + 1) << 44; }

struct Script {
  std::vector<Step> routines;  // The kernel's is the last. Empty if there is no script.
  int variables = 0;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_PLAN_SCRIPT_H_
