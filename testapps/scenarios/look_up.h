// Calls extension functions.
#ifndef CLSAN_TESTAPPS_SCENARIOS_LOOK_UP_H_
#define CLSAN_TESTAPPS_SCENARIOS_LOOK_UP_H_

#include "testapps/scenario.h"

static inline void* look_up(const char* name) {
  cl_platform_id platform;
  CHECK(clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
  void* function = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function == NULL) skip(name);
  return function;
}

// The headers know one revision only, so the arguments go as they are written.
#define CALL(name, ...) ((cl_int (*)(void*, ...))look_up(#name))(__VA_ARGS__)
#define MAKE(name, ...) ((void* (*)(void*, ...))look_up(#name))(__VA_ARGS__)

#endif  // CLSAN_TESTAPPS_SCENARIOS_LOOK_UP_H_
