// Looks at the process's memory without faulting, and without setting off a watchpoint.
#ifndef CLSAN_LAYER_HOST_ADDRESS_SPACE_H_
#define CLSAN_LAYER_HOST_ADDRESS_SPACE_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "tracker/region.h"

namespace clsan::host {

inline constexpr uint64_t kPageSize = 4096;

inline Range PagesWithin(Range bytes) {
  const uint64_t begin = (bytes.begin + kPageSize - 1) / kPageSize * kPageSize;
  const uint64_t end = bytes.end / kPageSize * kPageSize;
  return begin < end ? Range{begin, end} : Range{};
}

inline Range PagesAround(Range bytes) {
  return PagesWithin({bytes.begin - bytes.begin % kPageSize, bytes.end + kPageSize - 1});
}

// Pages with one protection.
struct Area {
  Range pages;
  int protection = 0;
  bool ordinary = false;  // Private memory, not a device's and not shared with another process.
};

// The pages from `bytes.begin` on that are like its own, as far as `bytes.end`.
std::optional<Area> AreaOf(Range bytes);

// Where the mapped pages from `bytes.begin` on end; `bytes.end` if they reach that far.
uint64_t MappedUpTo(Range bytes);

// Copies to `to` from the same rows `distance` bytes further on. Returns false if either is gone.
bool CopyRows(const Region& to, uint64_t distance);

// False where the system refuses the means. CopyRows() is then a memcpy, and there are no
// checksums.
bool CanCopyUnseen();

// Null if the bytes cannot be read.
std::optional<uint64_t> Checksum(const Region& bytes);

// Zeroed pages of clsan's own.
class Pages {
 public:
  Pages() = default;
  explicit Pages(uint64_t size);  // Empty if the system has none.
  Pages(Pages&& other) noexcept { std::swap(range_, other.range_); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(range_, other.range_);
    return *this;
  }
  ~Pages();

  Range range() const { return range_; }
  bool empty() const { return range_.empty(); }

  // Gives the memory back but keeps the addresses.
  void Discard() const;

 private:
  Range range_;
};

// The frame, on the calling thread's stack, that holds some local variable.
class StackFrame {
 public:
  StackFrame() = default;
  explicit StackFrame(uint64_t variable);  // Empty if that is not on this thread's stack.

  bool empty() const { return return_slot_ == 0; }
  uint64_t end() const { return return_slot_; }

  // Whether its function is known to have returned. `stack_pointer` is any thread's.
  bool HasReturned(uint64_t stack_pointer) const;

 private:
  Range stack_;
  uint64_t variable_ = 0;
  uint64_t return_slot_ = 0;
  uint64_t return_address_ = 0;
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_ADDRESS_SPACE_H_
