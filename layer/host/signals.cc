#include "layer/host/signals.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <utility>

#include "layer/host/address_space.h"

namespace clsan::host {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

// A handler that the program installs later may chain to the one of ours that it replaced, while
// a new one of ours chains to it. Each is a function of its own, so that no chain can loop.
constexpr size_t kLinks = 16;
constinit std::array<struct sigaction, kLinks> displaced = {};
constinit std::array<int, kLinks> link_signals = {};
constinit std::atomic<SignalFilter> current_filter = nullptr;

void PassOn(struct sigaction& action, int number, siginfo_t* info, void* context) {
  const bool is_fault = number == SIGSEGV && info->si_code > 0;
  if (action.sa_handler == SIG_IGN && info->si_code <= 0) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    current_filter = nullptr;
    std::signal(number, SIG_DFL);
    if (!is_fault) std::raise(number);  // A fault comes again by itself, with its true context.
    return;
  }
  const struct sigaction handler = action;
  if ((handler.sa_flags & SA_RESETHAND) != 0) action.sa_handler = SIG_DFL;
  sigset_t mask = handler.sa_mask;
  if ((handler.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, number);
  pthread_sigmask(SIG_BLOCK, &mask, nullptr);
  if ((handler.sa_flags & SA_SIGINFO) != 0) {
    handler.sa_sigaction(number, info, context);
  } else {
    handler.sa_handler(number);
  }
}

template <size_t kLink>
void Handle(int number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const SignalFilter filter = current_filter;
  const bool handled = filter != nullptr && filter(*info, *static_cast<ucontext_t*>(context));
  errno = saved_errno;
  if (!handled) PassOn(displaced[kLink], number, info, context);
}

constexpr auto kHandlers = []<size_t... I>(std::index_sequence<I...>) {
  return std::array<Handler, kLinks>{Handle<I>...};
}(std::make_index_sequence<kLinks>());

bool Intercept(int number) {
  struct sigaction present = {};
  sigaction(number, nullptr, &present);
  for (size_t link = 0; link < kLinks; ++link) {
    if (present.sa_sigaction == kHandlers[link]) return true;
  }
  for (size_t link = 0; link < kLinks; ++link) {
    const bool fits =
        link_signals[link] == number && displaced[link].sa_handler == present.sa_handler;
    if (link_signals[link] != 0 && !fits) continue;
    link_signals[link] = number;
    displaced[link] = present;
    struct sigaction ours = {};
    ours.sa_sigaction = kHandlers[link];
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | (present.sa_flags & SA_RESTART);
    return sigaction(number, &ours, nullptr) == 0;
  }
  return false;
}

}  // namespace

bool InterceptSignals(SignalFilter filter) {
  // Installing a handler comes back here through the preloaded library.
  static constinit std::atomic_flag busy;
  if (busy.test_and_set()) return false;
  current_filter = filter;
  const bool in_front = Intercept(SIGSEGV) && Intercept(SIGTRAP);
  busy.clear();
  return in_front;
}

void KeepIntercepting() {
  if (const SignalFilter filter = current_filter) InterceptSignals(filter);
}

bool TakesSignals() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&blocked, SIGSEGV) == 0 && sigismember(&blocked, SIGTRAP) == 0;
}

bool EnsureSignalStack() {
  // Large, since the program's own handlers run on it too.
  constexpr uint64_t kSize = 1 << 20;
  struct SignalStack {
    Pages pages;
    ~SignalStack() {
      stack_t present;
      const stack_t none = {.ss_flags = SS_DISABLE};
      sigaltstack(nullptr, &present);
      if (reinterpret_cast<uint64_t>(present.ss_sp) == pages.range().begin)
        sigaltstack(&none, nullptr);
    }
  };
  stack_t stack;
  if (sigaltstack(nullptr, &stack) != 0) return false;
  if ((stack.ss_flags & SS_DISABLE) == 0) return true;
  thread_local SignalStack own = {Pages(kSize)};
  stack = {.ss_sp = reinterpret_cast<void*>(own.pages.range().begin), .ss_size = kSize};
  return !own.pages.empty() && sigaltstack(&stack, nullptr) == 0;
}

}  // namespace clsan::host
