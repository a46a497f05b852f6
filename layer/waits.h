// The ways in which the host learns that commands have completed.
#ifndef CLSAN_LAYER_WAITS_H_
#define CLSAN_LAYER_WAITS_H_

#include "absl/functional/function_ref.h"
#include "layer/call.h"

namespace clsan {

// The command behind an event. Null for NULL or a dead event, which is reported.
Ref<const Command> CommandOf(Call& call, cl_event event);

// Runs `forward`, which blocks until `target` is complete and returns whether it succeeded.
bool Wait(Call& call, const Clock& target, absl::FunctionRef<bool()> forward);

}  // namespace clsan

#endif  // CLSAN_LAYER_WAITS_H_
