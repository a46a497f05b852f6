// The layer's entry points.
#ifndef CLSAN_LAYER_DISPATCH_TABLE_H_
#define CLSAN_LAYER_DISPATCH_TABLE_H_

#include <CL/cl_icd.h>

#include <cstddef>

namespace clsan {

inline constexpr size_t kDispatchEntries = sizeof(cl_icd_dispatch) / sizeof(void*);

// Starts the layer on top of `next`, a table of `entries` functions, and returns the layer's own
// table. That has a null wherever `next` has none, and for the Direct3D functions.
const cl_icd_dispatch& Attach(const cl_icd_dispatch& next, size_t entries);

}  // namespace clsan

#endif  // CLSAN_LAYER_DISPATCH_TABLE_H_
