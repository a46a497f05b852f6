// Call stacks of the checked program, captured cheaply and named by a small number.
#ifndef CLSAN_SUPPORT_STACK_H_
#define CLSAN_SUPPORT_STACK_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace clsan {

// Equal stacks have equal ids. Ids are dense, and valid until the process ends.
enum class StackId : uint32_t { kNone = 0 };

inline constexpr int kMaxStackDepth = 16;

// The callers of the live function whose `__builtin_dwarf_cfa()` is `frame`. A stack that this
// thread has captured before costs one load a frame.
StackId CaptureStack(const void* frame);

// The id of a stack given as return addresses, innermost first.
StackId InternStack(absl::Span<const uintptr_t> return_addresses);

// Return addresses, innermost first: each call lies one byte before its address.
std::vector<uintptr_t> ReturnAddresses(StackId stack);

}  // namespace clsan

#endif  // CLSAN_SUPPORT_STACK_H_
