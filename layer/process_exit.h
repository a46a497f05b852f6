// The moment at which the program has begun to exit, and the driver is still whole.
#ifndef CLSAN_LAYER_PROCESS_EXIT_H_
#define CLSAN_LAYER_PROCESS_EXIT_H_

#include <unistd.h>

namespace clsan {

// Has `kAction` run if this is the main thread and it exits. Its objects are destroyed before any
// exit handler runs, and so before the statics of a driver's compiler.
template <void (*kAction)()>
void BeforeExitHandlers() {
  struct Runner {
    ~Runner() {
      if (gettid() == getpid()) kAction();
    }
  };
  thread_local const Runner runner;
}

// A driver that is still compiling for a command that nobody waited for may crash once exit() has
// destroyed those statics. Without clsan's summary, the process would be gone before that.
void LetDriverRest();

}  // namespace clsan

#endif  // CLSAN_LAYER_PROCESS_EXIT_H_
