#include "layer/host/address_space.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "absl/strings/match.h"

namespace clsan::host {
namespace {

void* Pointer(uint64_t address) { return reinterpret_cast<void*>(address); }

enum class Copied { kAll, kFaulted, kRefused };

// Through the kernel, which fails where memcpy would crash and is unseen by watchpoints.
Copied CopyByKernel(uint64_t to, uint64_t from, uint64_t size) {
  while (size > 0) {
    const iovec local = {Pointer(to), size};
    const iovec remote = {Pointer(from), size};
    const auto copied = syscall(SYS_process_vm_readv, getpid(), &local, 1, &remote, 1, 0);
    if (copied <= 0) return errno == EPERM || errno == ENOSYS ? Copied::kRefused : Copied::kFaulted;
    to += copied;
    from += copied;
    size -= copied;
  }
  return Copied::kAll;
}

Range ThisStack() {
  thread_local Range stack;
  pthread_attr_t attributes;
  if (stack.empty() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* begin;
    size_t size;
    pthread_attr_getstack(&attributes, &begin, &size);
    pthread_attr_destroy(&attributes);
    stack = Region::Run(reinterpret_cast<uint64_t>(begin), size).hull();
  }
  return stack;
}

}  // namespace

std::optional<Area> AreaOf(Range bytes) {
  std::optional<Area> found;
  const std::unique_ptr<FILE, int (*)(FILE*)> maps(std::fopen("/proc/self/maps", "re"),
                                                   std::fclose);
  // Allocates nothing that could throw, since pages have to be released even then.
  std::array<char, PATH_MAX + 128> line;
  while (maps != nullptr && std::fgets(line.data(), line.size(), maps.get()) != nullptr) {
    char* next = line.data();
    Area area;
    area.pages.begin = std::strtoull(next, &next, 16);
    area.pages.end = std::strtoull(next + 1, &next, 16);
    if (area.pages.end <= bytes.begin) continue;
    const absl::string_view rest = next + 1;
    area.protection = (rest[0] == 'r' ? PROT_READ : 0) | (rest[1] == 'w' ? PROT_WRITE : 0) |
                      (rest[2] == 'x' ? PROT_EXEC : 0);
    area.ordinary = rest[3] == 'p' && !absl::StrContains(rest, " /dev/");
    if (!found && area.pages.Contains(bytes.begin)) {
      found = area;
    } else if (found && area.pages.begin == found->pages.end &&
               area.protection == found->protection && area.ordinary == found->ordinary) {
      found->pages.end = area.pages.end;
    } else {
      break;
    }
    if (found->pages.end >= bytes.end) break;
  }
  return found;
}

uint64_t MappedUpTo(Range bytes) {
  const Range pages = PagesAround(bytes);
  const auto is_mapped = [&](uint64_t size) {
    return msync(Pointer(pages.begin), size, MS_ASYNC) == 0 || errno != ENOMEM;
  };
  if (is_mapped(pages.size())) return bytes.end;
  uint64_t mapped = 0;
  for (uint64_t step = std::bit_floor(pages.size()); step >= kPageSize; step /= 2) {
    if (is_mapped(mapped + step)) mapped += step;
  }
  return std::max(bytes.begin, pages.begin + mapped);
}

bool CopyRows(const Region& to, uint64_t distance) {
  bool whole = true;
  to.ForEachRun([&](Range run) {
    const Copied copied = CopyByKernel(run.begin, run.begin + distance, run.size());
    if (copied == Copied::kRefused)
      std::memcpy(Pointer(run.begin), Pointer(run.begin + distance), run.size());
    whole &= copied != Copied::kFaulted;
  });
  return whole;
}

bool CanCopyUnseen() {
  static const bool can = [] {
    char bytes[2] = {};
    return CopyByKernel(reinterpret_cast<uint64_t>(bytes), reinterpret_cast<uint64_t>(bytes + 1),
                        1) == Copied::kAll;
  }();
  return can;
}

std::optional<uint64_t> Checksum(const Region& bytes) {
  std::vector<char> chunk(std::min<uint64_t>(bytes.row_size(), 1 << 17));
  std::optional<uint64_t> sum = 0;
  bytes.ForEachRun([&](Range run) {
    for (uint64_t at = run.begin; sum && at < run.end; at += chunk.size()) {
      const uint64_t size = std::min<uint64_t>(chunk.size(), run.end - at);
      const bool readable =
          CopyByKernel(reinterpret_cast<uint64_t>(chunk.data()), at, size) == Copied::kAll;
      sum = readable ? std::optional(XXH3_64bits_withSeed(chunk.data(), size, *sum)) : std::nullopt;
    }
  });
  return sum;
}

// These go past the C library, whose munmap the preloaded library looks into.
Pages::Pages(uint64_t size) {
  const auto address = syscall(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == -1) return;
  range_ = PagesAround(Region::Run(address, size).hull());
  madvise(Pointer(address), size, MADV_HUGEPAGE);
}

Pages::~Pages() {
  if (!empty()) syscall(SYS_munmap, range_.begin, range_.size());
}

void Pages::Discard() const { madvise(Pointer(range_.begin), range_.size(), MADV_DONTNEED); }

StackFrame::StackFrame(uint64_t variable) : stack_(ThisStack()), variable_(variable) {
  const auto here = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  if (!stack_.Contains(here) || !Range{here, stack_.end}.Contains(variable)) return;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* state) {
        StackFrame& frame = *static_cast<StackFrame*>(state);
        const uint64_t slot = _Unwind_GetCFA(context) - sizeof(void*);
        if (slot < frame.variable_) return _URC_NO_REASON;
        if (frame.stack_.Contains(slot) &&
            *static_cast<uint64_t*>(Pointer(slot)) == _Unwind_GetIP(context)) {
          frame.return_slot_ = slot;
          frame.return_address_ = _Unwind_GetIP(context);
        }
        return _URC_END_OF_STACK;
      },
      this);
}

bool StackFrame::HasReturned(uint64_t stack_pointer) const {
  if (empty()) return false;
  if (stack_.Contains(stack_pointer) && stack_pointer > return_slot_) return true;
  uint64_t now = return_address_;
  const Copied copied = CopyByKernel(reinterpret_cast<uint64_t>(&now), return_slot_, sizeof now);
  return copied == Copied::kFaulted || now != return_address_;
}

}  // namespace clsan::host
