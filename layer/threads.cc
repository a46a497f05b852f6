#include "layer/threads.h"

#include <CL/cl_icd.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <memory>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "support/directory.h"
#include "support/process.h"

namespace clsan {
namespace {

constinit std::array<std::atomic<const void*>, 8> driver_libraries;

void* RunOwnThread(void* work) {
  pthread_setname_np(pthread_self(), "clsan");
  (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(work)))();
  return nullptr;
}

struct Library {
  const void* id = nullptr;  // Null if the address is in none.
  const char* path = "";
};

Library LibraryAt(const void* address) {
  const std::optional<Segment> segment = SegmentAt(reinterpret_cast<uintptr_t>(address));
  return segment ? Library{segment->module.dlpi_phdr, segment->module.dlpi_name} : Library{};
}

// glibc keeps a thread's start routine in its descriptor, near the robust futex list, whose address
// the kernel tells. The distance is learnt from a thread whose routine is known.
using Descriptor = std::array<const void*, 128>;

Descriptor ReadDescriptor(pid_t thread) {
  Descriptor words = {};
  iovec local = {words.data(), sizeof words};
  iovec remote = local;
  size_t size;
  if (syscall(SYS_get_robust_list, thread, &remote.iov_base, &size) == 0) {
    process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
  }
  return words;
}

void* FindStartRoutine(void* /*unused*/) {
  const Descriptor words = ReadDescriptor(0);
  const auto* routine = reinterpret_cast<const void*>(FindStartRoutine);
  return reinterpret_cast<void*>(std::find(words.begin(), words.end(), routine) - words.begin());
}

const void* StartRoutineOf(pid_t thread) {
  static const size_t index = [] {
    pthread_t probe;
    void* found = reinterpret_cast<void*>(Descriptor().size());
    if (pthread_create(&probe, nullptr, FindStartRoutine, nullptr) == 0)
      pthread_join(probe, &found);
    return reinterpret_cast<size_t>(found);
  }();
  return index < Descriptor().size() ? ReadDescriptor(thread)[index] : nullptr;
}

bool IsDriverLibrary(const Library& library) {
  // Some drivers start their threads in companion libraries, and the shim hides a driver's table.
  constexpr const char* kKnown[] = {"/libpocl",     "/libcuda.so",     "/libnvidia-",
                                    "/libamdocl",   "/libhsa-runtime", "/libigdrcl",
                                    "/libintelocl", "/libRusticl"};
  return library.id != nullptr && (std::find(driver_libraries.begin(), driver_libraries.end(),
                                             library.id) != driver_libraries.end() ||
                                   std::ranges::any_of(kKnown, [&](const char* name) {
                                     return absl::StrContains(library.path, name);
                                   }));
}

std::string TaskFile(pid_t thread, const char* name) {
  return absl::StrCat("/proc/self/task/", thread, "/", name);
}

std::string FirstLine(pid_t thread, const char* name) {
  std::string line;
  std::getline(std::ifstream(TaskFile(thread, name)), line);
  return line;
}

}  // namespace

bool StartOwnThread(std::function<void()> work) {
  auto state = std::make_unique<std::function<void()>>(std::move(work));
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);  // A blocked fault kills the process without running any handler.
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pthread_t thread;
  const bool started = pthread_create(&thread, nullptr, RunOwnThread, state.get()) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (!started) return false;
  std::ignore = state.release();
  pthread_detach(thread);
  return true;
}

// Either may be missing: the table can be on the heap, and the shim puts clsan's functions in it.
void NoteDriverOf(const void* handle) {
  const cl_icd_dispatch* table = *static_cast<const cl_icd_dispatch* const*>(handle);
  const void* own_library = LibraryAt(&driver_libraries).id;
  for (const void* address :
       {static_cast<const void*>(table), reinterpret_cast<const void*>(table->clGetDeviceInfo)}) {
    const void* library = LibraryAt(address).id;
    if (library == nullptr || library == own_library) continue;
    for (std::atomic<const void*>& slot : driver_libraries) {
      const void* known = nullptr;
      if (slot.compare_exchange_strong(known, library) || known == library) break;
    }
  }
}

bool IsDriverCode(uintptr_t address) {
  return IsDriverLibrary(LibraryAt(reinterpret_cast<const void*>(address)));
}

bool IsDriverThread(pid_t thread) {
  return thread != getpid() && IsDriverLibrary(LibraryAt(StartRoutineOf(thread)));
}

std::vector<pid_t> ProgramThreads() {
  std::vector<pid_t> threads;
  for (const std::string& task : NamesIn("/proc/self/task")) {
    pid_t thread;
    if (!absl::SimpleAtoi(task, &thread)) continue;
    const void* routine = thread == getpid() ? nullptr : StartRoutineOf(thread);
    const bool is_own = routine == RunOwnThread || routine == FindStartRoutine;
    if (!is_own && !IsDriverLibrary(LibraryAt(routine))) threads.push_back(thread);
  }
  return threads;
}

bool WaitsForAnotherThread(pid_t thread) {
  std::ifstream file(TaskFile(thread, "syscall"));
  int64_t call = 0;
  uint64_t address = 0;
  uint64_t operation = 0;
  uint64_t value = 0;
  uint64_t timeout = 0;
  file >> call >> std::hex >> address >> operation >> value >> timeout;
  if (!file || call != SYS_futex || timeout != 0) return false;
  const bool joins = access(TaskFile(static_cast<pid_t>(value), "").c_str(), F_OK) == 0;
  return (operation & FUTEX_PRIVATE_FLAG) != 0 || joins;
}

bool HasOtherRunnableProgramThread() {
  return std::ranges::any_of(ProgramThreads(), [](pid_t thread) {
    return thread != gettid() && absl::StrContains(FirstLine(thread, "stat"), ") R ");
  });
}

// One that waits for the disk, or for a linker that it has started, is busy too.
bool HasBusyDriverThread() {
  return std::ranges::any_of(NamesIn("/proc/self/task"), [](const std::string& task) {
    pid_t thread;
    return absl::SimpleAtoi(task, &thread) && IsDriverThread(thread) &&
           (!absl::StrContains(FirstLine(thread, "stat"), ") S ") ||
            !FirstLine(thread, "children").empty());
  });
}

}  // namespace clsan
