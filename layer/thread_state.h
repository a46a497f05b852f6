// What the layer keeps for each thread.
#ifndef CLSAN_LAYER_THREAD_STATE_H_
#define CLSAN_LAYER_THREAD_STATE_H_

#include <atomic>
#include <cstdint>

namespace clsan {

struct ThreadState {
  static ThreadState& Get() {
    static constinit thread_local ThreadState state;
    static constinit std::atomic<uint32_t> threads = 0;
    if (state.number == 0) [[unlikely]]
      state.number = ++threads;
    return state;
  }

  uint32_t number = 0;

  // The OpenCL calls that it is inside. A driver may do a command's work on this thread meanwhile.
  volatile int open_calls = 0;
};

}  // namespace clsan

#endif  // CLSAN_LAYER_THREAD_STATE_H_
