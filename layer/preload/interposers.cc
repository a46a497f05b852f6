// The C library functions that libclsan_preload.so stands in front of. Each passes the call on to
// the next definition, which may be another allocator's. This library is loaded into every process
// that `clsan run` starts, so it needs nothing but the C library.
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "layer/preload/block_table.h"
#include "layer/preload/preload.h"

#pragma GCC visibility push(default)
// NOLINTBEGIN(bugprone-reserved-identifier): these are present only if the program has them.
extern "C" [[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(
    void (*)(const volatile void*, size_t), void (*)(const volatile void*));
extern "C" [[gnu::weak]] void* _Znwm(size_t);  // operator new
// NOLINTEND(bugprone-reserved-identifier)
#pragma GCC visibility pop

namespace clsan::preload {
namespace {

constinit std::atomic<const Hooks*> hooks = nullptr;

// clang-format off
#define INTERPOSED(X) \
  X(free) X(malloc) X(calloc) X(realloc) X(aligned_alloc) X(memalign) X(posix_memalign) \
  X(malloc_usable_size) X(munmap) X(read) X(write) X(pread) X(pwrite) X(send) X(fread) X(fwrite) \
  X(sigaction) X(pthread_sigmask) X(sigprocmask) X(signal)
// clang-format on

#define DECLARE(function) constinit void* next_##function = nullptr;
INTERPOSED(DECLARE)

// All are looked up at the first call of any, which comes before there are threads. A later dlsym
// would clear the program's dlerror(), and would itself call free.
[[gnu::noinline, gnu::cold]] void FindNext() {
#define FIND(function) next_##function = dlsym(RTLD_NEXT, #function);
  INTERPOSED(FIND)
}

#define NEXT(function)                                                               \
  (clsan::preload::next_##function == nullptr ? clsan::preload::FindNext() : void(), \
   reinterpret_cast<decltype(&::function)>(clsan::preload::next_##function))

// A sanitizer's allocator must see its real caller, so calls go straight on, and its own hooks
// tell of the blocks.
bool HasSanitizer() { return __sanitizer_install_malloc_and_free_hooks != nullptr; }

// A block from operator new is credited to that function's caller. Where malloc returns to in it,
// and how far above that its own return address lies, are learnt from one call at start-up.
constinit uintptr_t inside_new = 0;
constinit size_t new_frame_words = 0;
constinit bool learning = false;

[[gnu::noinline]] void CallNew() {
  void* block = _Znwm(1);
  if (inside_new != 0) free(block);  // Any other operator new has its own delete.
}

[[gnu::noinline, gnu::cold]] void LearnNew(const uintptr_t* slot) {
  constexpr size_t kLargestFrameWords = 12;
  constexpr size_t kCallerSize = 64;
  learning = false;
  for (size_t words = 1; words <= kLargestFrameWords && inside_new == 0; ++words) {
    if (slot[words] - reinterpret_cast<uintptr_t>(CallNew) >= kCallerSize) continue;
    new_frame_words = words;
    inside_new = slot[0];
  }
}

[[gnu::always_inline]] inline void* Allocated(void* block, size_t size, const void* frame) {
  const uintptr_t* slot = static_cast<const uintptr_t*>(frame) - 1;
  if (learning) [[unlikely]]
    LearnNew(slot);
  if (block == nullptr) return nullptr;
  AddBlock(
      {reinterpret_cast<uintptr_t>(block), size, slot[*slot == inside_new ? new_frame_words : 0]});
  return block;
}

// Returns whether the block must stay, because the device still needs it.
[[gnu::always_inline]] inline bool Freeing(const volatile void* pointer, Block& block,
                                           const char* function, const void* frame) {
  if (!TakeBlock(reinterpret_cast<uintptr_t>(pointer), block)) return false;
  const Hooks* layer = hooks.load();
  return layer != nullptr && layer->on_free(Block(block), function, frame);
}

void BeforeIo(uintptr_t bytes, size_t size, bool writes, const void* frame) {
  if (const Hooks* layer = hooks.load()) layer->before_io(bytes, size, writes, frame);
}

void AfterNewHandler(int signal) {
  const Hooks* layer = hooks.load();
  if (layer != nullptr && (signal == SIGSEGV || signal == SIGTRAP)) layer->after_new_handler();
}

// A fault in a thread that blocks it kills the process, without a finding. Worker threads often
// block everything, so the two signals of a trap are left out.
const sigset_t* WithoutTraps(int how, const sigset_t* set, sigset_t& copy) {
  if (set == nullptr || how == SIG_UNBLOCK) return set;
  copy = *set;
  sigdelset(&copy, SIGSEGV);
  sigdelset(&copy, SIGTRAP);
  return &copy;
}

[[gnu::constructor]] void Start() {
  if (next_signal == nullptr) FindNext();
  if (HasSanitizer()) {
    __sanitizer_install_malloc_and_free_hooks(
        [](const volatile void* block, size_t size) {
          AddBlock({reinterpret_cast<uintptr_t>(block), size});
        },
        [](const volatile void* pointer) {
          Block block;
          Freeing(pointer, block, "free", __builtin_dwarf_cfa());
        });
  } else if (_Znwm != nullptr) {
    learning = true;
    CallNew();
    learning = false;
  }
}

}  // namespace
}  // namespace clsan::preload

using clsan::preload::AfterNewHandler;
using clsan::preload::Allocated;
using clsan::preload::BeforeIo;
using clsan::preload::Block;
using clsan::preload::Freeing;
using clsan::preload::HasSanitizer;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ALLOCATOR(function, bytes, parameters, arguments)                     \
  [[gnu::flatten]] void* function parameters noexcept {                       \
    if (HasSanitizer()) return NEXT(function) arguments;                      \
    return Allocated(NEXT(function) arguments, bytes, __builtin_dwarf_cfa()); \
  }

#define IO(Result, function, bytes, writes, parameters, arguments)                     \
  Result function parameters {                                                         \
    BeforeIo(reinterpret_cast<uintptr_t>(data), bytes, writes, __builtin_dwarf_cfa()); \
    return NEXT(function) arguments;                                                   \
  }

// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
extern "C" {

extern const clsan::preload::Interface clsan_preload_1 = {
    clsan::preload::FindBlock, clsan::preload::MarkPage, &clsan::preload::hooks};

ALLOCATOR(malloc, size, (size_t size), (size))
ALLOCATOR(calloc, (count * size), (size_t count, size_t size), (count, size))
ALLOCATOR(aligned_alloc, size, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(memalign, size, (size_t alignment, size_t size), (alignment, size))

IO(ssize_t, read, size, true, (int file, void* data, size_t size), (file, data, size))
IO(ssize_t, write, size, false, (int file, const void* data, size_t size), (file, data, size))
IO(ssize_t, pread, size, true, (int file, void* data, size_t size, off_t at),
   (file, data, size, at))
IO(ssize_t, pwrite, size, false, (int file, const void* data, size_t size, off_t at),
   (file, data, size, at))
IO(ssize_t, send, size, false, (int file, const void* data, size_t size, int flags),
   (file, data, size, flags))
IO(size_t, fread, (size * count), true, (void* data, size_t size, size_t count, FILE* file),
   (data, size, count, file))
IO(size_t, fwrite, (size * count), false, (const void* data, size_t size, size_t count, FILE* file),
   (data, size, count, file))

[[gnu::flatten]] int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  if (HasSanitizer()) return NEXT(posix_memalign)(block, alignment, size);
  const int error = NEXT(posix_memalign)(block, alignment, size);
  if (error == 0) Allocated(*block, size, __builtin_dwarf_cfa());
  return error;
}

[[gnu::flatten]] void free(void* pointer) noexcept {
  Block block;
  if (pointer != nullptr && !HasSanitizer() &&
      Freeing(pointer, block, "free", __builtin_dwarf_cfa()))
    return;
  NEXT(free)(pointer);
}

void* realloc(void* pointer, size_t size) noexcept {
  if (HasSanitizer()) return NEXT(realloc)(pointer, size);
  Block old;
  if (pointer != nullptr && Freeing(pointer, old, "realloc", __builtin_dwarf_cfa())) {
    void* copy = Allocated(NEXT(malloc)(size), size, __builtin_dwarf_cfa());
    return copy == nullptr ? nullptr : std::memcpy(copy, pointer, std::min(size, old.size));
  }
  void* block = NEXT(realloc)(pointer, size);
  if (block == nullptr && size != 0 && old.begin != 0) clsan::preload::AddBlock(old);
  return Allocated(block, size, __builtin_dwarf_cfa());
}

// A program that asks may use all that it is told of.
size_t malloc_usable_size(void* pointer) noexcept {
  const size_t size = NEXT(malloc_usable_size)(pointer);
  clsan::preload::ResizeBlock(reinterpret_cast<uintptr_t>(pointer), size);
  return size;
}

int munmap(void* address, size_t size) noexcept {
  const Block pages = {reinterpret_cast<uintptr_t>(address), size};
  const clsan::preload::Hooks* layer = clsan::preload::hooks.load();
  const bool keep = layer != nullptr && clsan::preload::TakePageMarks(pages.begin, size) &&
                    layer->on_free(pages, "munmap", __builtin_dwarf_cfa());
  return keep ? 0 : NEXT(munmap)(address, size);
}

int sigaction(int number, const struct sigaction* action, struct sigaction* previous) noexcept {
  const int result = NEXT(sigaction)(number, action, previous);
  if (action != nullptr) AfterNewHandler(number);
  return result;
}

int pthread_sigmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  sigset_t copy;
  return NEXT(pthread_sigmask)(how, clsan::preload::WithoutTraps(how, set, copy), previous);
}

int sigprocmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  sigset_t copy;
  return NEXT(sigprocmask)(how, clsan::preload::WithoutTraps(how, set, copy), previous);
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  const sighandler_t previous = NEXT(signal)(number, handler);
  AfterNewHandler(number);
  return previous;
}

}  // extern "C"
#pragma GCC visibility pop
