// What a check says when it has found a hazard.
#ifndef CLSAN_REPORT_FINDING_H_
#define CLSAN_REPORT_FINDING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "support/stack.h"

namespace clsan {

enum class Rule : uint8_t {
  kCommandRace,
  kSubBufferAlias,
  kMultiDeviceWrite,
  kMissingFlush,
  kDeadlock,
  kMapOverlap,
  kMappedInUse,
  kBadUnmap,
  kMapLeak,
  kMapAccess,
  kUseAfterUnmap,
  kUnsyncedHostRead,
  kUnsyncedHostWrite,
  kHostPtrFreed,
  kHostPtrBounds,
  kHostPtrAlias,
  kUseAfterRelease,
  kObjectLeak,
  kKernelArgRace,
  kAccessFlags,
  kApiError,
  kUninitRead,
  kKernelBounds,
  kKernelRace,
  kBarrierFence,
  kBarrierDivergence,
  kKernelUninit,
  kAsyncCopy,
  kNondeterministicKernel,
  kDeviceMismatch,
};

// Severity is certainty.
enum class Severity : uint8_t {
  kNote,     // Works on real drivers, but the specification does not promise it.
  kWarning,  // Likely, or a leak.
  kError,    // Proven.
};

// A place in the host program or in a kernel. Unknown fields are empty or zero.
struct Frame {
  std::string function;
  std::string file;
  int line = 0;
  std::string text;  // The source line.
  std::string module;
  uint64_t offset = 0;  // Of the instruction, from the module's load address.
};

// One side of a finding, printed as
//
//   <intro>
//   --> <place>: <detail>
//   <line> | <source text>
//
// A host place is given as `stack`, and the reporter works out its `frames`. A place in a kernel
// is given as `frames`.
struct Site {
  std::string intro;
  StackId stack = StackId::kNone;
  std::vector<Frame> frames;  // Innermost first.
  std::string detail;
};

// Stands for a host place inside any text of a finding. The reporter turns it into "file.c:104".
inline std::string At(StackId stack) {
  return '\x01' + std::to_string(static_cast<uint32_t>(stack)) + '\x02';
}

// The commands around a finding, for drawing them.
struct Timeline {
  struct Step {
    uint64_t command = 0;  // Its number.
    std::string queue;
    std::string name;
    std::vector<uint64_t> after;  // The commands here that happen before it.
    bool at_fault = false;
  };
  std::vector<Step> steps;  // In the order of the calls.
};

// The bytes of an allocation that a finding is about, for drawing them.
struct ByteMap {
  struct Span {
    std::string label;
    uint64_t begin = 0;
    uint64_t end = 0;
    bool at_fault = false;
  };
  std::string name;
  uint64_t size = 0;
  std::vector<Span> spans;
};

// Findings with the same rule, severity and places, in any order, are one finding with a count.
struct Finding {
  Rule rule = Rule::kApiError;
  Severity severity = Severity::kError;
  std::string message;
  std::vector<Site> sites;  // The first is the place to look at.
  std::vector<std::string> notes;
  std::string fix;
  std::string kernel;  // The name of the kernel involved, if any.
  uint64_t count = 1;
  Timeline timeline;
  ByteMap bytes;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_FINDING_H_
