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

#include "support/stack.h"

namespace clsan::journal {

inline constexpr char kExtension[] = ".clsan";
inline constexpr std::array<char, 8> kMagic = {'c', 'l', 's', 'a', 'n', 'j', 'n', 'l'};
inline constexpr uint32_t kVersion = 1;

inline constexpr size_t kMaxLogSize = 3 << 20;
inline constexpr size_t kThreads = 256;
inline constexpr size_t kCommands = 64;
inline constexpr size_t kMappings = 256;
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

// A function of OpenCL, and where the program called it. Both are ids of entries in the log.
struct CallSite {
  uint32_t function;
  StackId stack;
};

struct Call {
  CallSite site;
  uint32_t returned;  // 0 while the thread is inside it.
  int32_t status;
};

// What holds a thread or a command back. Unused fields are 0.
struct Wait {
  uint64_t first_command;
  uint64_t last_command;
  uint64_t user_event;  // An unset one that it depends on, however indirectly.
  StackId user_event_created;
  uint32_t commands;  // How many are known, from the first to the last.
};

// Written by one thread at a time, so without atomic instructions.
struct alignas(64) Thread {
  uint32_t id;  // The kernel's; 0 if the slot is free.
  uint32_t calls_made;
  Counters counters;
  std::array<Call, 16> calls;  // A ring.
  uint32_t waiting_call;       // The value of `calls_made` in the call that `wait` belongs to.
  Wait wait;
};

// One argument of a command.
struct Operand {
  enum class Kind : uint8_t {
    kValue,       // `second` bytes, of which `first` holds up to 8.
    kLocal,       // `second` bytes of local memory.
    kObject,      // The whole object.
    kRead,        // Its bytes from `first` to `second`.
    kWritten,     // The same.
    kGlobalSize,  // `first` x `second` x `object`, where not 0.
    kLocalSize,   // The same.
  };
  enum class Type : uint8_t { kBuffer, kSubBuffer, kImage, kSvm, kOther, kHost, kSampler };

  Kind kind;
  Type type;
  uint32_t object;  // Its number.
  uint64_t first;
  uint64_t second;
};

// A command that the program has not seen complete.
struct alignas(64) Command {
  uint64_t number;  // 0 if the slot is free.
  CallSite site;
  uint32_t queue;
  uint32_t operand_count;  // May be more than there is room for.
  Wait wait;
  std::array<char, 64> kernel;  // Its name, ended by a NUL if it is shorter.
  std::array<Operand, 16> operands;
};

struct Mapping {
  uint64_t command;  // The number of its map; 0 if the slot is free.
  CallSite site;
  Operand bytes;
};

struct FixedPart {
  Header header;
  Counters shared_counters;  // Of threads that found no free slot.
  std::array<Thread, kThreads> threads;
  std::array<uint64_t, kTallies> tallies;  // How often each logged finding or gap occurred.
  uint64_t unlisted_commands;              // 1 if some unfinished ones have no slot.
  uint64_t unlisted_mappings;              // How many have no slot.
  std::array<Command, kCommands> commands;
  std::array<Mapping, kMappings> mappings;
};

}  // namespace clsan::journal

#endif  // CLSAN_REPORT_JOURNAL_FORMAT_H_
