// Questions about this process.
#ifndef CLSAN_SUPPORT_PROCESS_H_
#define CLSAN_SUPPORT_PROCESS_H_

#include <link.h>

#include <cstdint>
#include <optional>

namespace clsan {

bool HasDebugger();

// A loaded part of the executable or of a library.
struct Segment {
  uintptr_t begin;
  uintptr_t end;
  dl_phdr_info module;  // Its pointers last as long as the module stays loaded.
};

// Not by dladdr, whose lock a thread that calls OpenCL from a library's destructor already holds.
std::optional<Segment> SegmentAt(uintptr_t address);

}  // namespace clsan

#endif  // CLSAN_SUPPORT_PROCESS_H_
