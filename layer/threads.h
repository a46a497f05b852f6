// The threads of the process: whose they are, and what they are doing.
#ifndef CLSAN_LAYER_THREADS_H_
#define CLSAN_LAYER_THREADS_H_

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace clsan {

// Runs `work` on a thread of clsan's own, which takes none of the program's signals. Returns
// whether the system gave one.
bool StartOwnThread(std::function<void()> work);

// Remembers the library that implements an OpenCL object as a driver.
void NoteDriverOf(const void* handle);

bool IsDriverCode(uintptr_t address);
bool IsDriverThread(pid_t thread);

// The threads, other than those known to be clsan's or a driver's.
std::vector<pid_t> ProgramThreads();

// Whether the thread sleeps, with no timeout, until another thread of this process wakes it.
bool WaitsForAnotherThread(pid_t thread);

bool HasOtherRunnableProgramThread();
bool HasBusyDriverThread();

}  // namespace clsan

#endif  // CLSAN_LAYER_THREADS_H_
