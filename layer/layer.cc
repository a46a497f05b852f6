#include "layer/layer.h"

#include <pthread.h>

#include <cstdlib>

#include "layer/hooks.h"

namespace clsan {
namespace {

bool started = false;

void AfterForkInChild() {
  Layer& layer = Layer::Get();
  layer.tracker.objects().DisownAll();
  layer.watchdog.ForgetWaits();
  layer.activity.Forget();
  layer.host.AfterForkInChild();
  layer.threads_in_driver = 0;
  layer.mutex.unlock();
}

// Other libraries may still release objects in their destructors. An exit handler registered from
// here runs after all of them.
[[gnu::destructor]] void ScheduleFinish() {
  if (started) on_exit([](int status, void*) { Layer::Get().Finish(status); }, nullptr);
}

}  // namespace

Layer& Layer::Start() {
  static std::once_flag once;
  std::call_once(once, [] {
    instance_ = new Layer;
    InstallHooks();
    // Handlers that were registered later run earlier before a fork. The layer's lock is taken
    // before the stack depot's and the reporter's, so it must be registered after theirs.
    InternStack({1});
    pthread_atfork([] { Get().mutex.lock(); }, [] { Get().mutex.unlock(); }, AfterForkInChild);
    started = true;
  });
  return Get();
}

void Layer::GiveUp() {
  checking = false;
  try {
    reporter.Unchecked("the rest of the run", "clsan ran out of memory");
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the program must go on.
  }
}

void Layer::Finish(int exit_status) {
  std::lock_guard lock(mutex);
  watchdog.WithdrawFindings();
  host.watches.LiftAll();
  if (checking && exit_status == 0) {
    tracker.ReportLeft();
  } else if (checking) {
    reporter.Unchecked("leaks", "a program that exits with an error seldom cleans up");
  }
  if (checking && tracker.JudgeRemaining() > 0) {
    reporter.Unchecked("some pairs of commands",
                       "too many were waiting for a user event or a footprint");
  }
  reporter.Finish();
}

}  // namespace clsan
