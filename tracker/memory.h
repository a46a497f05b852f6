// Buffers, sub-buffers, images and SVM blocks, as views of a root allocation.
#ifndef CLSAN_TRACKER_MEMORY_H_
#define CLSAN_TRACKER_MEMORY_H_

#include <cstdint>
#include <map>
#include <vector>

#include "tracker/access.h"
#include "tracker/history.h"
#include "tracker/object.h"
#include "tracker/region.h"
#include "tracker/unwritten.h"

namespace clsan {

enum class MemoryType : uint8_t {
  kBuffer,
  kSubBuffer,
  kImage,
  kCoarseSvm,
  kFineSvm,
  kOpaque,  // A pipe, or an object whose layout is unknown. Its accesses are not tracked.
  kHost,    // The program's own address space.
};

// Where an image's pixels lie in its extent.
struct ImageLayout {
  uint64_t pixel_size = 0;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  bool rows_are_layers = false;  // A 1D array, whose rows go by the slice pitch in host memory.
};

struct Memory : Object {
  static constexpr ObjectKind kKind = ObjectKind::kMemory;

  Memory& Root() { return root ? *root : *this; }
  const Memory& Root() const { return root ? *root : *this; }

  bool IsSvm() const { return type == MemoryType::kCoarseSvm || type == MemoryType::kFineSvm; }

  // Whether queues and devices may freely use different bytes of it at once.
  bool IsSharedBytewise() const {
    return type == MemoryType::kHost || type == MemoryType::kFineSvm;
  }

  MemoryType type = MemoryType::kOpaque;
  uint64_t flags = 0;  // cl_mem_flags.
  Ref<Memory> root;    // Null if this object is the allocation itself.
  Range extent;        // In the root allocation.
  ImageLayout image;

  // By the pointer that the program holds. One pointer may come back from several maps.
  std::multimap<uint64_t, Ref<Mapping>> open_mappings;
  Ref<const Mapping> last_closed;

  // Once it is dead, the commands that its deletion waits for, if the program will hear of that.
  bool has_destructor = false;
  Clock last_users;

  // The rest is kept on the root only.

  bool lent = false;         // Another API has it: it was imported, and is not acquired.
  bool is_external = false;  // Imported through cl_khr_external_memory.
  CallSite handed_back;
  bool tracks_contents = false;  // Only commands that clsan follows can write it.
  History history;
  uint64_t latest_command = 0;
  Unwritten unwritten;
  bool watched = false;  // The layer has watched a mapping of it.

  // The addresses behind an SVM block or a CL_MEM_USE_HOST_PTR object; else empty.
  Range backing;
  std::vector<Ref<Memory>> aliases;  // Other objects made from some of the same addresses.
  Ref<const Command> last_use;       // Kept for objects with a backing.
  Ref<const Command> last_write;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_MEMORY_H_
