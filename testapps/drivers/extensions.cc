#include <map>
#include <set>
#include <string_view>

#include "testapps/drivers/modes.h"

namespace {

std::map<const void*, cl_event> signals;

cl_int Mark(cl_command_queue queue, cl_uint, const cl_mem*, cl_uint count, const cl_event* waits,
            cl_event* event) {
  return next.clEnqueueMarkerWithWaitList(queue, count, waits, event);
}

cl_int Signal(cl_command_queue queue, cl_uint, const void* const* semaphores) {
  return next.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &signals[semaphores[0]]);
}

cl_int Wait(cl_command_queue queue, cl_uint, const void* const* semaphores) {
  cl_event signal = signals.extract(semaphores[0]).mapped();
  next.clEnqueueMarkerWithWaitList(queue, 1, &signal, nullptr);
  return next.clReleaseEvent(signal);
}

cl_mem FromGl(cl_context context, cl_mem_flags flags, cl_GLuint /*name*/, cl_int* error) {
  static int vertices[1024];
  return next.clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof vertices, vertices,
                             error);
}

cl_mem Import(cl_context context, const cl_mem_properties*, cl_mem_flags flags, size_t size,
              void* host, cl_int* error) {
  return next.clCreateBuffer(context, flags, size, host, error);
}

// For 2D images, of which only level 0 can be used.
std::set<cl_mem> mipmapped;

cl_mem CreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                   const cl_image_desc* shape, void* host, cl_int* error) {
  cl_image_desc plain = *shape;
  plain.num_mip_levels = 0;
  cl_mem image = next.clCreateImage(context, flags, format, &plain, host, error);
  if (shape->num_mip_levels > 1) mipmapped.insert(image);
  return image;
}

cl_int GetImageInfo(cl_mem image, cl_image_info key, size_t size, void* value, size_t* size_out) {
  const cl_int code = next.clGetImageInfo(image, key, size, value, size_out);
  if (key == CL_IMAGE_NUM_MIP_LEVELS && mipmapped.contains(image))
    *static_cast<cl_uint*>(value) = 2;
  return code;
}

cl_int SetBuffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
  return next.clSetKernelArg(kernel, index, sizeof buffer, &buffer);
}

void* LookUp(cl_platform_id platform, const char* function) {
  const std::string_view name = function;
  if (name == "clEnqueueSignalSemaphoresKHR") return reinterpret_cast<void*>(Signal);
  if (name == "clEnqueueWaitSemaphoresKHR") return reinterpret_cast<void*>(Wait);
  if (name == "clSetKernelArgTEST") return reinterpret_cast<void*>(SetBuffer);
  if (name == "clCreateImageTEST") return reinterpret_cast<void*>(next.clCreateImage);
  if (name == "clEnqueueWriteTEST") return reinterpret_cast<void*>(next.clEnqueueWriteBuffer);
  if (name == "clEnqueueMysteryTEST" || name.ends_with("GLObjects") ||
      name.ends_with("ExternalMemObjectsKHR"))
    return reinterpret_cast<void*>(Mark);
  return next.clGetExtensionFunctionAddressForPlatform(platform, function);
}

}  // namespace

void AddExtensions(cl_icd_dispatch& table) {
  table.clGetExtensionFunctionAddressForPlatform = LookUp;
  table.clCreateFromGLBuffer = FromGl;
  table.clEnqueueAcquireGLObjects = table.clEnqueueReleaseGLObjects = Mark;
  table.clCreateBufferWithProperties = Import;
  table.clCreateImage = CreateImage;
  table.clGetImageInfo = GetImageInfo;
}
