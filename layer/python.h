// The Python lines behind a call, in a process that runs CPython 3.10 or later.
#ifndef CLSAN_LAYER_PYTHON_H_
#define CLSAN_LAYER_PYTHON_H_

#include "support/stack.h"

namespace clsan::python {

// Looks for an interpreter in the process. The others may be called only if there is one.
bool Attach();

// The calling thread's Python stack; `native`, its native one, if it has none or cannot safely be
// asked. May take the interpreter's lock, so the layer's must not be held.
StackId Stack(StackId native);

// The calling thread's state in the interpreter, or null. Safe in a signal handler, and without an
// interpreter.
void* ThisThread();

// The Python stack of a thread that is stopped in a signal handler, or kNone.
StackId StackOfStopped(void* thread);

}  // namespace clsan::python

#endif  // CLSAN_LAYER_PYTHON_H_
