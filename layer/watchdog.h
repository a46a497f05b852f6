// Looks on while threads wait for unset user events, and tells a deadlock from a long wait.
#ifndef CLSAN_LAYER_WATCHDOG_H_
#define CLSAN_LAYER_WATCHDOG_H_

#include <sys/types.h>

#include <cstdint>
#include <list>
#include <optional>

#include "tracker/command.h"

namespace clsan {

struct Layer;

// Any thread or callback may still set the event, so such a wait is an error only once nothing in
// the process can run any more. Until then it is reported only if the process is killed. The
// watchdog has a thread while there are such waits. Its methods need the layer's lock.
class Watchdog {
 public:
  using CallbackTicket = std::list<const Command*>::iterator;

  explicit Watchdog(Layer& layer) : layer_(layer) {}

  // `target` must stay in place between these two calls, which the waiting thread makes.
  void AddWait(const CallSite& call, const Clock& target);
  void RemoveWait(const Clock& target);

  // From when a callback is registered for `command` until it has returned.
  CallbackTicket AddCallback(const Command& command) {
    return callbacks_.insert(callbacks_.end(), &command);
  }
  void RemoveCallback(CallbackTicket ticket) { callbacks_.erase(ticket); }

  // For a normal exit, which may leave threads waiting.
  void WithdrawFindings();

  // For the child of a fork, which has none of the threads.
  void ForgetWaits();

 private:
  struct GatedWait {
    CallSite call;
    const Clock* target;
    pid_t thread;
    std::optional<uint64_t> ticket;  // Of the finding that stands if the process is killed.
    bool reported = false;
  };

  void Watch();
  bool IsStuck() const;
  void Withdraw(GatedWait& wait);

  Layer& layer_;
  std::list<GatedWait> waits_;
  std::list<const Command*> callbacks_;
  uint64_t waits_ended_ = 0;
  bool watching_ = false;
};

}  // namespace clsan

#endif  // CLSAN_LAYER_WATCHDOG_H_
