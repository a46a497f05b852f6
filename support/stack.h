// Call stacks of the checked program, captured cheaply and named by a small number.
#ifndef CLSAN_SUPPORT_STACK_H_
#define CLSAN_SUPPORT_STACK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "support/thread_state.h"

namespace clsan {

// Equal stacks have equal ids. Ids are dense, and valid until the process ends.
enum class StackId : uint32_t { kNone = 0 };

inline constexpr int kMaxStackDepth = 16;

// The callers of the live function whose `__builtin_dwarf_cfa()` is `frame`. A stack that this
// thread has captured before costs one load a frame.
StackId CaptureStack(const void* frame, ThreadState& thread = ThreadState::Get());

// The id of a stack given as return addresses, innermost first.
StackId InternStack(absl::Span<const uintptr_t> return_addresses);

// Return addresses, innermost first: each call lies one byte before its address.
std::vector<uintptr_t> ReturnAddresses(StackId stack);

// A function in an interpreted language.
struct Script {
  std::string file;
  std::string function;
};

// A stand-in for a return address in `script`. Add the line number to it.
uintptr_t ScriptAddress(const Script& script);

// The script and the line that an address stands for, if it is such a stand-in.
std::optional<std::pair<Script, uint32_t>> ScriptAt(uintptr_t address);

// Whether a script is generated, or part of an installed package or the standard library.
bool IsLibraryScript(absl::string_view file);

}  // namespace clsan

#endif  // CLSAN_SUPPORT_STACK_H_
