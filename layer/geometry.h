// The work-items of a launch.
#ifndef CLSAN_LAYER_GEOMETRY_H_
#define CLSAN_LAYER_GEOMETRY_H_

#include <CL/cl.h>

namespace clsan {

// As given to clEnqueueNDRangeKernel.
struct Geometry {
  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
};

}  // namespace clsan

#endif  // CLSAN_LAYER_GEOMETRY_H_
