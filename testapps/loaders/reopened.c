// hazard: warning object-leak
// Looks for platforms, closes the loader, and opens it again for the real work.
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include "testapps/case.h"

#define FROM(library, name) ((cl_api_##name)dlsym(library, #name))

int main(int argc, char** argv) {
  case_parse(argc, argv);
  cl_platform_id platform;
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  const cl_api_clGetPlatformIDs list = FROM(loader, clGetPlatformIDs);
  CHECK(list(1, &platform, NULL) | dlclose(loader));
  // If the loader is gone, this keeps it from coming back to the same place.
  void* place = (void*)((uintptr_t)list & -4096);
  CHECK(mmap(place, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);

  loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  CHECK(FROM(loader, clGetPlatformIDs)(1, &platform, NULL));
  CHECK(FROM(loader, clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, devices, NULL));
  // flagged
  context = FROM(loader, clCreateContext)(NULL, 1, devices, NULL, NULL, NULL);
  if (fixed) CHECK(FROM(loader, clReleaseContext)(context));
  return dlclose(loader);
}
