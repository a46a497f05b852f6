// Shared virtual memory.
#ifndef CLSAN_LAYER_SVM_H_
#define CLSAN_LAYER_SVM_H_

#include "layer/call.h"

namespace clsan {

// The live SVM block that holds `pointer`, or null. Reports a pointer into a freed block, so use it
// only where an ordinary host pointer would not do.
Memory* UseSvm(Call& call, Word pointer);

}  // namespace clsan

#endif  // CLSAN_LAYER_SVM_H_
