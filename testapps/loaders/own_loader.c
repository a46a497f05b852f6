// A program with a loader of its own that works as CUDA's does: it knows no layers, and splits
// OCL_ICD_FILENAMES in place. It leaks a context.
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include "testapps/case.h"

int main(void) {
  cl_platform_id platform = NULL;
  char* rest = getenv("OCL_ICD_FILENAMES");
  for (const char* name; (name = strsep(&rest, ":")) != NULL;) {
    void* library = dlopen(name, RTLD_NOW);
    if (library == NULL) continue;
    void* (*find)(const char*) = dlsym(library, "clGetExtensionFunctionAddress");
    clIcdGetPlatformIDsKHR_fn list = find("clIcdGetPlatformIDsKHR");
    cl_uint count = 0;
    if (list(0, NULL, &count) == CL_SUCCESS) CHECK(list(1, &platform, NULL));
  }
  CHECK(platform == NULL);
  const cl_icd_dispatch* table = *(const cl_icd_dispatch**)platform;
  CHECK(table->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, devices, NULL));
  return table->clCreateContext(NULL, 1, devices, NULL, NULL, NULL) == NULL;
}
