// The facts about the program's own memory that the layer hands to the rules.
#ifndef CLSAN_RULES_HOST_MEMORY_H_
#define CLSAN_RULES_HOST_MEMORY_H_

#include <cstdint>

#include "tracker/memory.h"

namespace clsan {

// Why some host addresses are not the program's to use, for now.
struct Claim {
  enum class Reason : uint8_t {
    kIncoming,      // An unfinished transfer writes them.
    kOutgoing,      // An unfinished transfer reads them.
    kMapPending,    // Their map is unfinished.
    kMapped,        // They are, or lie beside, a mapping that does not allow writing there.
    kUnmapped,      // Their mapping has ended.
    kBehindObject,  // They back a memory object or SVM block that is not mapped.
  };

  Reason reason = Reason::kIncoming;
  Region addresses;
  Ref<const Command> command;  // The transfer, map or unmap, or the object's latest use.
  Ref<Memory> memory;          // The object that the command works on, if it is known.
  Ref<const Mapping> mapping;
  bool certain = true;  // False if it rests on a kernel that is only suspected of writing.
};

struct HostAccess {
  uint64_t address = 0;
  bool write = false;
  StackId stack = StackId::kNone;
  bool by_checksum = false;  // Then `stack` is the later call that noticed the change.
};

struct HostFree {
  const char* function = nullptr;  // "free"; null for a stack frame that returned.
  StackId stack = StackId::kNone;
  bool noticed_later = false;  // Then `stack` is where it was noticed.
  StackId allocated = StackId::kNone;
};

// A call names more host memory than there is at its pointer.
struct HostOverrun {
  enum class Limit : uint8_t { kHeapBlock, kStackFrame, kMappedPages, kMapping, kSvmBlock };

  CallSite call;
  Range needed;
  Range available;
  Limit limit = Limit::kHeapBlock;
  StackId allocated = StackId::kNone;
};

}  // namespace clsan

#endif  // CLSAN_RULES_HOST_MEMORY_H_
