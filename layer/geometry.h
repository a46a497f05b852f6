// The work-items of a launch.
#ifndef CLSAN_LAYER_GEOMETRY_H_
#define CLSAN_LAYER_GEOMETRY_H_

#include <CL/cl.h>

#include <algorithm>

namespace clsan {

// As given to clEnqueueNDRangeKernel.
struct Geometry {
  // From OpenCL 2.1 on such a launch succeeds, and runs nothing.
  bool empty() const {
    return global == nullptr || std::count(global, global + std::min(dimensions, 3U), 0) > 0;
  }

  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
};

}  // namespace clsan

#endif  // CLSAN_LAYER_GEOMETRY_H_
