// A race between two queues, written with the C++ bindings.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

int main() {
  const cl::Context context(cl::Device::getDefault());
  const cl::CommandQueue first(context);
  const cl::CommandQueue second(context);
  const cl::Buffer buffer(context, CL_MEM_READ_WRITE, sizeof(int));
  int value = 0;
  first.enqueueFillBuffer(buffer, 1, 0, sizeof value);
  second.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
  return first.finish();
}
