#include "layer/layer.h"

#include <pthread.h>

#include <cstdlib>
#include <utility>

#include "layer/hooks.h"
#include "layer/reserve.h"

namespace clsan {
namespace {

bool started = false;

template <typename Action>
void AsFarAsMemoryGoes(Action action) {
  try {
    action();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the program must go on.
  }
}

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
    SetMemoryAside();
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
  host.watches.DisarmAll();
  if (std::exchange(has_given_up_, true)) return;
  AsFarAsMemoryGoes([&] { reporter.Unchecked("the rest of the run", "clsan ran out of memory"); });
}

void Layer::Finish(int exit_status) {
  std::lock_guard lock(mutex);
  watchdog.WithdrawFindings();
  IfChecking([&] {
    host.watches.LiftAll();
    if (exit_status == 0) {
      tracker.ReportLeft();
    } else {
      reporter.Unchecked("leaks", "a program that exits with an error seldom cleans up");
    }
    if (tracker.JudgeRemaining() > 0) {
      reporter.Unchecked("some pairs of commands",
                         "too many were waiting for a user event or a footprint");
    }
  });
  if (!checking) GiveUp();
  AsFarAsMemoryGoes([&] { reporter.Finish(); });
}

}  // namespace clsan
