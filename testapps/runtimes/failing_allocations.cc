// Replaces operator new and mmap with ones that fail, but only when libclsan.so calls them.
// FAIL_NEW and FAIL_MMAP each hold two numbers: the first call that fails, and how many do. As in
// a real heap, a large block that clsan frees makes room again.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unwind.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

namespace {

enum class Owner : uint8_t { kClsan, kSupportLibrary, kOther };

Owner OwnerOf(void* code) {
  dl_find_object found;
  if (_dl_find_object(code, &found) != 0) return Owner::kOther;
  const auto is = [&](const char* name) {
    return std::strstr(found.dlfo_link_map->l_name, name) != nullptr;
  };
  if (is("libclsan.so")) return Owner::kClsan;
  return is("libstdc++") || is("libabsl") ? Owner::kSupportLibrary : Owner::kOther;
}

bool IsForClsan(void* caller) {
  struct Search {
    void* caller;
    Owner owner;
  } search = {caller, OwnerOf(caller)};
  const auto look = [](_Unwind_Context* context, void* state) {
    auto& [caller, owner] = *static_cast<Search*>(state);
    void* code = reinterpret_cast<void*>(_Unwind_GetIP(context));
    if (code == caller) caller = nullptr;
    if (caller == nullptr) owner = OwnerOf(code);
    return owner == Owner::kSupportLibrary ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  if (search.owner == Owner::kSupportLibrary) _Unwind_Backtrace(look, &search);
  return search.owner == Owner::kClsan;
}

struct Schedule {
  bool Fails(void* caller, int64_t size) {
    if (!IsForClsan(caller)) return false;
    const uint64_t number = calls++;
    char* rest = std::getenv(variable);
    if (rest == nullptr) return false;
    const uint64_t first = std::strtoull(rest, &rest, 10);
    if (number < first || number - first >= std::strtoull(rest, nullptr, 10)) return false;
    if (room >= size) {
      room -= size;
      return false;
    }
    errno = ENOMEM;
    return true;
  }

  const char* variable;
  std::atomic<uint64_t> calls = 0;
  std::atomic<int64_t> room = -1;
};

constinit Schedule news = {"FAIL_NEW"};
constinit Schedule maps = {"FAIL_MMAP"};

[[gnu::destructor]] void PrintCounts() {
  std::fprintf(stderr, "%s counts %lu\n%s counts %lu\n", news.variable, news.calls.load(),
               maps.variable, maps.calls.load());
}

template <typename Function>
Function* Next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#pragma GCC visibility push(default)

void* operator new(size_t size) {
  void* block = news.Fails(__builtin_return_address(0), size) ? nullptr : std::malloc(size);
  return block != nullptr ? block : throw std::bad_alloc();
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, size_t size) noexcept {
  if (size >= 1 << 20 && IsForClsan(__builtin_return_address(0))) news.room += size;
  std::free(block);
}

extern "C" void* mmap(void* address, size_t size, int protection, int flags, int file,
                      off_t offset) noexcept {
  if (maps.Fails(__builtin_return_address(0), 0)) return MAP_FAILED;
  return Next<decltype(mmap)>("mmap")(address, size, protection, flags, file, offset);
}

// Under another name, since the C library declares it with an ellipsis.
using Word = int64_t;
Word SystemCall(Word number, Word a, Word b, Word c, Word d, Word e, Word f) asm("syscall");
Word SystemCall(Word number, Word a, Word b, Word c, Word d, Word e, Word f) {
  static auto* const next = Next<decltype(SystemCall)>("syscall");
  return number == SYS_mmap && maps.Fails(__builtin_return_address(0), 0)
             ? -1
             : next(number, a, b, c, d, e, f);
}

#pragma GCC visibility pop
