// The journal: one file for each process, mapped into its memory so that it survives any death.
//
// A fixed part, which is updated in place, is followed by a log that only grows: one line for each
// entry of journal_entry.h. Numbers are little-endian. Every later release must read this layout,
// so nothing in it may move; additions go into reserved space, new entries or new JSON fields.
#ifndef CLSAN_REPORT_JOURNAL_FORMAT_H_
#define CLSAN_REPORT_JOURNAL_FORMAT_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace clsan::journal {

inline constexpr char kExtension[] = ".clsan";
inline constexpr std::array<char, 8> kMagic = {'c', 'l', 's', 'a', 'n', 'j', 'n', 'l'};
inline constexpr uint32_t kVersion = 1;

inline constexpr size_t kMaxLogSize = 4 << 20;
inline constexpr size_t kThreads = 64;
inline constexpr size_t kTallies = 4096;

struct alignas(64) Header {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t finished;  // 1 once the process has exited normally.
  uint64_t log_offset;
  uint64_t log_size;
  uint64_t alerts;               // Grows with each new error or warning, for those who poll.
  std::array<uint64_t, 3> lost;  // Findings that did not fit, by severity.
};

using Counters = std::array<uint64_t, 15>;  // Indexed by Counter.

// Written by one thread at a time, so without atomic instructions.
struct alignas(64) Thread {
  uint32_t id;  // The kernel's; 0 if the slot is free.
  Counters counters;
};

struct FixedPart {
  Header header;
  Counters shared_counters;  // Of threads that found no free slot.
  std::array<Thread, kThreads> threads;
  std::array<uint64_t, kTallies> tallies;  // How often each logged finding or gap occurred.
};

}  // namespace clsan::journal

#endif  // CLSAN_REPORT_JOURNAL_FORMAT_H_
