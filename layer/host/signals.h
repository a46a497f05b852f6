// Puts a handler in front of the program's own for SIGSEGV and SIGTRAP.
#ifndef CLSAN_LAYER_HOST_SIGNALS_H_
#define CLSAN_LAYER_HOST_SIGNALS_H_

#include <ucontext.h>

#include <csignal>

namespace clsan::host {

// Returns whether the signal was clsan's. Any other goes on as if clsan were not there.
using SignalFilter = bool (*)(const siginfo_t&, const ucontext_t&);

// Returns whether `filter` is now in front.
bool InterceptSignals(SignalFilter filter);

// For when the program has installed a handler: goes in front of it, if a filter was in use.
void KeepIntercepting();

// Whether the calling thread can take the two signals. A blocked fault kills the process.
bool TakesSignals();

// Gives the calling thread a stack for signal handlers, unless it has one.
bool EnsureSignalStack();

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_SIGNALS_H_
