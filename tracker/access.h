// One command's, or one mapping's, use of some bytes.
#ifndef CLSAN_TRACKER_ACCESS_H_
#define CLSAN_TRACKER_ACCESS_H_

#include <cstdint>

#include "tracker/command.h"
#include "tracker/ref.h"
#include "tracker/region.h"

namespace clsan {

struct Memory;

// How clsan knows about an access, from least certain to most.
enum class Basis : uint8_t {
  kGuess,     // A kernel has the object as an argument. It may touch any of its bytes, or none.
  kSource,    // The kernel's source has such an access, somewhere in the object.
  kMeasured,  // The launch touched the region's first and last byte, and perhaps those between.
  kExact,     // The call names the bytes.
};

// Lasts from its map command to its unmap command.
struct Mapping final : Counted, Recycled<Mapping> {
  Ref<Memory> memory;
  Region region;  // In the root allocation.
  bool readable = false;
  bool writable = false;
  Ref<const Command> map;
  Ref<const Command> unmap;  // Null until that is called.
  Region host;               // The addresses that the driver returned; empty until it has.
  uint64_t pointer = 0;      // The address that the program was given.
  size_t journal_slot = 0;
};

struct Access {
  Ref<const Command> command;  // For a mapping, the map.
  Ref<Memory> memory;
  Region region;  // In the root allocation; addresses, for the host's memory.
  bool write = false;
  bool unmaps = false;  // It takes host addresses away. Only earlier accesses can conflict with it.
  Basis basis = Basis::kExact;
  int16_t argument = -1;  // Of a kernel.
  Ref<const Mapping> mapping;

  // The command that ends the access: null while a mapping is open.
  const Command* Last() const { return mapping ? mapping->unmap.get() : command.get(); }

  bool IsDone() const { return command->failed || (Last() != nullptr && Last()->IsDone()); }

  bool HappensBefore(const Access& later) const {
    return Last() != nullptr && Last()->HappensBefore(*later.command);
  }
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_ACCESS_H_
