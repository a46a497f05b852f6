// A lock for very short critical sections on the path of every call.
#ifndef CLSAN_SUPPORT_LOCK_H_
#define CLSAN_SUPPORT_LOCK_H_

#include <sched.h>
#include <unistd.h>

#include <atomic>

// NOLINTBEGIN(bugprone-reserved-identifier): present when the program has ThreadSanitizer.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void*);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_release(void*);
// NOLINTEND(bugprone-reserved-identifier)

namespace clsan {

// Unlocking is a plain store, which halves the cost of a mutex. Waiters spin, then yield, then nap.
class Lock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      Wait();
    if (__tsan_acquire != nullptr) [[unlikely]]
      __tsan_acquire(this);
  }

  bool try_lock() {
    if (held_.exchange(true, std::memory_order_acquire)) return false;
    if (__tsan_acquire != nullptr) __tsan_acquire(this);
    return true;
  }

  void unlock() {
    if (__tsan_release != nullptr) [[unlikely]]
      __tsan_release(this);
    held_.store(false, std::memory_order_release);
  }

 private:
  [[gnu::noinline]] void Wait() {
    constexpr unsigned kSpins = 200;
    constexpr unsigned kYields = 20;
    for (unsigned tries = 0;
         held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);
         ++tries) {
      if (tries < kSpins) {
        __builtin_ia32_pause();
      } else if (tries < kSpins + kYields) {
        sched_yield();
      } else {
        usleep(50);
      }
    }
  }

  std::atomic<bool> held_ = false;
};

}  // namespace clsan

#endif  // CLSAN_SUPPORT_LOCK_H_
