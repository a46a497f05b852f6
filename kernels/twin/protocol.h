// The numbers that a twin and the host agree on. The twin gets each as a macro CLSAN_<NAME>.
#ifndef CLSAN_KERNELS_TWIN_PROTOCOL_H_
#define CLSAN_KERNELS_TWIN_PROTOCOL_H_

#include <cstdint>

namespace clsan::kernels {

// A shadow cell is 64 bits that describe one access to one grain of memory. From the low end:
//
//   kind 2, quarters of the grain 4, work-item 26, barriers passed 12, hook 10, extra 10
//
// The extra bits are a hash of the value for a write, and otherwise flags.
enum class CellKind : uint8_t { kEmpty, kRead, kWrite, kAtomic };
inline constexpr int kMaskShift = 2;
inline constexpr int kItemShift = 6;
inline constexpr int kEpochShift = 32;
inline constexpr int kTagShift = 44;
inline constexpr int kExtraShift = 54;
inline constexpr uint32_t kItemMask = (1U << 26) - 1;
inline constexpr uint32_t kMaxEpoch = (1U << 12) - 1;
inline constexpr uint32_t kMaxTag = (1U << 10) - 1;  // Stands for all hooks that have no number.
inline constexpr uint32_t kSharedInGroup = 1;        // Another item of the group did the same.
inline constexpr uint32_t kSharedByGroups = 2;       // Another group did the same.
inline constexpr uint32_t kGroupWrote = 4;           // The group wrote these bytes earlier.
inline constexpr uint32_t kHasValue = 8;             // Something has written to the grain.

enum class Problem : uint8_t {
  kNone,
  kBounds,
  kRace,
  kRaceWithEarlierWrite,  // The cell has moved on from the write to a later read.
  kSameValue,
  kFence,
  kUnset,
  kForbidden,
  kDivergence,
  kCopyInFlight,
  kCopyAbandoned,
};

// What became of an access that is out of bounds.
enum class Outcome : uint8_t {
  kSuppressed,  // A store is dropped, and a load gives zero.
  kCarriedOut,  // It is sure to disturb nothing.
  kClipped,     // Only its bytes that are in bounds are loaded or stored.
};

// So many bytes past the end of a local argument are there to be overrun.
inline constexpr uint64_t kLocalSlack = 64;

// One problem at one hook, as the first work-item to meet it saw it.
struct Record {
  uint32_t key;  // (hook + 1) << 8 | CellKind << 4 | Problem. Zero if the record is free.
  uint32_t item;
  uint64_t at;      // The offset in the object; or x and y in an image.
  uint64_t other;   // The cell, the Outcome, the other item at a vote, or the image's size.
  uint32_t object;  // Or z in an image.
  uint32_t detail;  // A size in bytes, another hook, or the image's depth.
};
inline constexpr int kRecordCount = 64;

// The start of a launch's page of results, which begins as zeroes.
struct Header {
  uint32_t local_size[3];  // If the driver chose it.
  uint32_t has_records;
  uint32_t unset_stored;  // Some item has both read an unset value and stored to shared memory.
  uint32_t padding[27];
  Record records[kRecordCount];
};

// The bytes touched in one way. Both ends only ever grow, starting from zero.
struct Bounds {
  uint64_t inverted_begin;
  uint64_t end;
};

// How many ranges without a value a twin looks out for, in each buffer.
inline constexpr int kUnsetRanges = 4;

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_TWIN_PROTOCOL_H_
