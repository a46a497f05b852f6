// The way of a call once clsan has run out of memory.
#ifndef CLSAN_LAYER_BYPASS_H_
#define CLSAN_LAYER_BYPASS_H_

#include "layer/function.h"
#include "layer/layer.h"

namespace clsan {

// Nothing is checked any more, but the program's data may still lie in staging blocks and proxies,
// and must get where it belongs. These allocate nothing, and need the lock.

// Forwards a call, given the program's own arguments.
[[gnu::cold]] Word Bypass(Layer& layer, const Function& function, Word* arguments);

// Before the program goes on, after a call or in a callback.
[[gnu::cold]] void ReturnMemory(Layer& layer);

}  // namespace clsan

#endif  // CLSAN_LAYER_BYPASS_H_
