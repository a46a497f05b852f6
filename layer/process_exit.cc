#include "layer/process_exit.h"

#include <chrono>
#include <mutex>
#include <new>
#include <thread>

#include "layer/layer.h"
#include "layer/threads.h"

namespace clsan {

void LetDriverRest() try {
  constexpr std::chrono::seconds kPatience(5);
  constexpr int kQuietLooks = 3;  // Its threads hand work on to one another.
  if (const std::lock_guard lock(Layer::Get().mutex);
      !Layer::Get().activity.has_unfinished_launch())
    return;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (int quiet = 0; quiet < kQuietLooks && std::chrono::steady_clock::now() < deadline;) {
    quiet = HasBusyDriverThread() ? 0 : quiet + 1;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the program must go on.
}

}  // namespace clsan

// Driver callbacks and the program's destructors reach the layer while the process exits, so none
// of this library's static objects may be destroyed, those inside header-only dependencies
// included. The linker sends its exit registrations here (--wrap), where the compiler's are dropped
// and explicit calls of atexit go through.

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int __real___cxa_atexit(void (*function)(void*), void* argument, void* library);

int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }

// Tied to no library, so that it is not run early when this one is finalised.
int __wrap_atexit(void (*function)(void*)) {
  return __real___cxa_atexit(function, nullptr, nullptr);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
