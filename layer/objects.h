// Tells the tracker about new objects.
#ifndef CLSAN_LAYER_OBJECTS_H_
#define CLSAN_LAYER_OBJECTS_H_

#include "layer/call.h"

namespace clsan {

// Asks the driver about a queue and registers it. Null if the driver does not know it.
Queue* RegisterQueue(Call& call, cl_command_queue handle);

// The hook for a function that returns a new queue.
void CreateQueue(Call& call);

}  // namespace clsan

#endif  // CLSAN_LAYER_OBJECTS_H_
