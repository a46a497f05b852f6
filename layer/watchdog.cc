#include "layer/watchdog.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

#include "layer/layer.h"
#include "layer/threads.h"

namespace clsan {
namespace {

constexpr std::chrono::milliseconds kLookInterval(100);
constexpr int kLooksForProof = 8;

}  // namespace

void Watchdog::AddWait(const CallSite& call, const Clock& target) {
  waits_.push_back({call, &target, gettid()});
  if (!watching_) watching_ = StartOwnThread([this] { Watch(); });
}

void Watchdog::RemoveWait(const Clock& target) {
  const auto wait = std::find_if(waits_.begin(), waits_.end(),
                                 [&](const GatedWait& wait) { return wait.target == &target; });
  Withdraw(*wait);
  waits_.erase(wait);
  ++waits_ended_;
}

void Watchdog::Withdraw(GatedWait& wait) {
  if (wait.ticket) layer_.reporter.Withdraw(*std::exchange(wait.ticket, std::nullopt));
}

void Watchdog::WithdrawFindings() {
  for (GatedWait& wait : waits_) {
    Withdraw(wait);
    wait.reported = true;
  }
}

void Watchdog::ForgetWaits() {
  waits_.clear();
  watching_ = false;
}

bool Watchdog::IsStuck() const {
  const auto is_gated = [](const GatedWait& wait) { return wait.target->ClosedGate() != nullptr; };
  const auto cannot_run = [](const Command* command) {
    return command->position.chain->IsClosedGate() || command->after.ClosedGate() != nullptr;
  };
  if (layer_.threads_in_driver != std::ssize(waits_) ||
      !std::all_of(waits_.begin(), waits_.end(), is_gated) ||
      !std::all_of(callbacks_.begin(), callbacks_.end(), cannot_run)) {
    return false;
  }
  const std::vector<pid_t> threads = ProgramThreads();
  return !threads.empty() && std::all_of(threads.begin(), threads.end(), [&](pid_t thread) {
    return std::any_of(waits_.begin(), waits_.end(),
                       [&](const GatedWait& wait) { return wait.thread == thread; }) ||
           thread == gettid() || WaitsForAnotherThread(thread);
  });
}

void Watchdog::Watch() {
  int stuck_looks = 0;
  for (uint64_t ended = 0;;) {
    std::this_thread::sleep_for(kLookInterval);
    std::lock_guard lock(layer_.mutex);
    if (waits_.empty() || !layer_.checking) {
      watching_ = false;
      return;
    }
    layer_.IfChecking([&] {
      const bool progressed = std::exchange(ended, waits_ended_) != waits_ended_;
      stuck_looks = !progressed && IsStuck() ? stuck_looks + 1 : 0;
      for (GatedWait& wait : waits_) {
        const Chain* gate = wait.target->ClosedGate();
        if (gate == nullptr || wait.reported) {
          Withdraw(wait);
        } else if (stuck_looks >= kLooksForProof) {
          Withdraw(wait);
          layer_.reporter.Report(Rules::Deadlock(wait.call, *gate, /*proven=*/true));
          wait.reported = true;
        } else if (!progressed && !wait.ticket) {
          wait.ticket =
              layer_.reporter.ReportIfKilled(Rules::Deadlock(wait.call, *gate, /*proven=*/false));
        }
      }
    });
  }
}

}  // namespace clsan
