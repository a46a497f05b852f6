// The layer's state, shared by all threads.
#ifndef CLSAN_LAYER_LAYER_H_
#define CLSAN_LAYER_LAYER_H_

#include <CL/cl_icd.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <new>
#include <vector>

#include "layer/activity.h"
#include "layer/host/host_memory.h"
#include "layer/python.h"
#include "layer/watchdog.h"
#include "report/process_reporter.h"
#include "rules/rules.h"
#include "support/lock.h"
#include "support/thread_state.h"
#include "tracker/tracker.h"

namespace clsan {

// This thread's number, from 1.
inline uint32_t ThisThread() { return ThreadState::Get().number(); }

// Never destroyed: the program's destructors and the driver's callbacks still arrive during exit.
struct Layer {
  // Makes the layer, on the first call.
  static Layer& Start();
  static Layer& Get() { return *instance_; }

  // After an allocation has failed halfway through an update, the model cannot be trusted. From
  // then on calls go through bypass.h.
  [[gnu::cold]] void GiveUp();

  // Runs an action on the model, unless that has been given up. Needs the lock.
  template <typename Action>
  void IfChecking(Action action) {
    try {
      if (checking) action();
    } catch (const std::bad_alloc&) {
      GiveUp();
    }
  }

  // Reports what is left over, at the very end of the process.
  void Finish(int exit_status);

  // Releases the lock for talking to the driver, which may take locks that its callbacks hold.
  template <typename Action>
  auto Unlocked(Action action) {
    struct Relock {
      Layer& layer;
      ~Relock() {
        layer.mutex.lock();
        --layer.threads_in_driver;
      }
    } relock{*this};
    ++threads_in_driver;
    mutex.unlock();
    return action();
  }

  ProcessReporter& reporter = ProcessReporter::Start();
  const bool runs_python = python::Attach();
  cl_icd_dispatch driver = {};  // The next layer, or the loader.

  // False once memory has run out. Any thread may clear it, without the lock.
  static inline constinit std::atomic<bool> checking = true;

  Lock mutex;  // Guards all that follows.
  bool under_shim = false;
  int threads_in_driver = 0;
  Rules rules{reporter};
  Tracker& tracker = rules.tracker();
  Watchdog watchdog{*this};
  Activity activity{reporter};
  host::HostMemory host{*this, reporter};
  std::vector<cl_device_id> devices;  // Root devices, in the order of their numbers.
  bool has_system_svm = false;        // Some device accepts any host pointer as SVM.

 private:
  static inline Layer* instance_ = nullptr;
  bool has_given_up_ = false;
};

}  // namespace clsan

#endif  // CLSAN_LAYER_LAYER_H_
