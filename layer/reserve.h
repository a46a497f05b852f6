// Memory for winding down, should the heap run out.
#ifndef CLSAN_LAYER_RESERVE_H_
#define CLSAN_LAYER_RESERVE_H_

namespace clsan {

// Call once, before anything else is allocated.
void SetMemoryAside();

}  // namespace clsan

#endif  // CLSAN_LAYER_RESERVE_H_
