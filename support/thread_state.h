// All that clsan keeps for each thread. It is one variable, because finding a thread's copy of one
// costs a call in a library that is loaded at run time.
#ifndef CLSAN_SUPPORT_THREAD_STATE_H_
#define CLSAN_SUPPORT_THREAD_STATE_H_

#include <atomic>
#include <cstdint>

namespace clsan {

class KnownStacks;
struct ProvisionalFindings;
namespace journal {
struct Thread;
}

class ThreadState {
 public:
  static ThreadState& Get() {
    static constinit thread_local ThreadState state;
    ThreadState* found = &state;
    asm("" : "+r"(found));  // GCC would otherwise look it up again at each use.
    return *found;
  }

  // From 1, in the order in which threads first ask.
  uint32_t number() {
    static constinit std::atomic<uint32_t> threads = 0;
    if (number_ == 0) [[unlikely]]
      number_ = ++threads;
    return number_;
  }

  KnownStacks* stacks = nullptr;
  journal::Thread* journal =
      nullptr;  // Null until it has counted something, or if there is no room.
  ProvisionalFindings* provisional = nullptr;  // If set, takes the findings that it reports.

  // The OpenCL calls that it is inside. A driver may do a command's work on this thread meanwhile.
  volatile int open_calls = 0;

 private:
  uint32_t number_ = 0;
};

}  // namespace clsan

#endif  // CLSAN_SUPPORT_THREAD_STATE_H_
