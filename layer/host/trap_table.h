// The armed traps, as the signal handlers see them. Private to trap.cc and trap_handler.cc.
#ifndef CLSAN_LAYER_HOST_TRAP_TABLE_H_
#define CLSAN_LAYER_HOST_TRAP_TABLE_H_

#include <pthread.h>
#include <semaphore.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <csignal>

#include "layer/host/trap.h"
#include "layer/host/watchpoint.h"
#include "support/thread_state.h"

namespace clsan::host {

struct TrapSlot {
  // A handler moves a slot from kArmed to kHit. The lock's holder makes all other moves.
  enum State : uint8_t { kFree, kArmed, kBeingHit, kHit };

  std::atomic<State> state = kFree;
  Trap::Plan plan;
  pthread_t thread = {};  // The one that armed it.
  const ThreadState* thread_state = nullptr;
  Range pages;
  int protection = 0;  // Theirs before they were protected.
  Hit hit;

  // A thread may fault just before the pages are released, and must then simply try again.
  std::atomic<int> retries = 0;
};

struct WatchedWord {
  std::atomic<int> slot = -1;
  Range word;

  // A watchpoint does not tell a read from a write, but a change to any third value does.
  uint64_t value = 0;
  uint64_t delivered_value = 0;
};

struct TrapTable {
  std::array<TrapSlot, 256> slots;
  std::atomic<int> armed = 0;
  std::array<WatchedWord, kWatchpoints> words;
  Range c_library;
  sem_t hits;
};

extern constinit TrapTable trap_table;

uint64_t ValueOf(Range word);
void ReleasePages(TrapSlot& slot);

// The SignalFilter.
bool HandleTrap(const siginfo_t& signal, const ucontext_t& context);

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_TRAP_TABLE_H_
