// What follows from the driver's calling a function of the program's.
#ifndef CLSAN_LAYER_CALLBACKS_H_
#define CLSAN_LAYER_CALLBACKS_H_

#include "layer/call.h"

namespace clsan {

// Marks this thread as running a callback, in which the program must not block.
class InCallback {
 public:
  InCallback() { ++depth_; }
  InCallback(const InCallback&) = delete;
  ~InCallback() { --depth_; }

  static bool Now() { return depth_ > 0; }

 private:
  static inline constinit thread_local int depth_ = 0;
};

// The commands that are complete when `command` starts.
Clock Before(const Command& command);

// The program is about to learn that `clock` is complete, at a point where the driver may hold
// locks and so must not be called. Needs the layer's lock.
void Conclude(Layer& layer, const Clock& clock, StackId call);

}  // namespace clsan

#endif  // CLSAN_LAYER_CALLBACKS_H_
