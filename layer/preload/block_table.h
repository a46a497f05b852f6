// The live heap blocks, in a shadow of the address space. Lock-free, and it never calls malloc.
#ifndef CLSAN_LAYER_PRELOAD_BLOCK_TABLE_H_
#define CLSAN_LAYER_PRELOAD_BLOCK_TABLE_H_

#include "layer/preload/preload.h"

namespace clsan::preload {

void AddBlock(const Block& block);

// Forgets the block that starts at `begin`, and gives it in `block` if there was one. Returns
// whether it was marked.
bool TakeBlock(uintptr_t begin, Block& block);

// The size of the block that starts at `begin`, if there is one, becomes `size`.
void ResizeBlock(uintptr_t begin, size_t size);

bool FindBlock(uintptr_t address, size_t reach, bool mark, Block& block);
void MarkPage(uintptr_t address);

// Whether any page in the range was marked. Removes the marks.
bool TakePageMarks(uintptr_t begin, size_t size);

}  // namespace clsan::preload

#endif  // CLSAN_LAYER_PRELOAD_BLOCK_TABLE_H_
