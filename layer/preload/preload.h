// What libclsan_preload.so offers the layer. `clsan run` preloads it to see what no OpenCL call
// shows: allocations, frees, system calls on watched memory, and new signal handlers.
#ifndef CLSAN_LAYER_PRELOAD_PRELOAD_H_
#define CLSAN_LAYER_PRELOAD_PRELOAD_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace clsan::preload {

inline constexpr char kSymbol[] = "clsan_preload_1";

struct Block {
  uintptr_t begin = 0;
  size_t size = 0;             // As requested.
  uintptr_t allocated_at = 0;  // A return address, or zero.
};

// `frame` is the interposed function's __builtin_dwarf_cfa().
struct Hooks {
  // A marked block or page is about to go. Returns whether to keep it all the same.
  bool (*on_free)(const Block& block, const char* function, const void* frame);

  // The kernel is about to read or write these bytes for the program.
  void (*before_io)(uintptr_t bytes, size_t size, bool writes, const void* frame);

  void (*after_new_handler)();
};

struct Interface {
  // The live heap block that holds `address`. Looks for its start at most `reach` bytes back.
  // With `mark`, asks for on_free() when it is freed.
  bool (*find)(uintptr_t address, size_t reach, bool mark, Block& block);

  // Asks for on_free() when the page at `address` is unmapped.
  void (*mark_page)(uintptr_t address);

  std::atomic<const Hooks*>* hooks;
};

}  // namespace clsan::preload

#endif  // CLSAN_LAYER_PRELOAD_PRELOAD_H_
