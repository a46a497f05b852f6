// Shared set-up for the host-side benchmarks. Each is a plain OpenCL program that prints lines of
// "NAME NANOSECONDS"; suites.py runs it with and without clsan and compares them.
#ifndef CLSAN_BENCH_BENCH_H_
#define CLSAN_BENCH_BENCH_H_

#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <source_location>
#include <string>
#include <utility>

namespace clsan::bench {

inline void Check(cl_int code, std::source_location at = std::source_location::current()) {
  if (code == CL_SUCCESS) return;
  std::fprintf(stderr, "%s:%u: OpenCL error %d\n", at.file_name(), at.line(), code);
  std::exit(EXIT_FAILURE);
}

inline double Nanoseconds(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return 1e9 * now.tv_sec + now.tv_nsec;
}

inline void Print(const std::string& name, double nanoseconds) {
  std::printf("%s %.0f\n", name.c_str(), nanoseconds);
}

// The first device of the first platform.
struct Device {
  Device() {
    cl_platform_id platform;
    Check(clGetPlatformIDs(1, &platform, nullptr));
    Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr));
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  }
  Device(const Device&) = delete;
  ~Device() { clReleaseContext(context); }

  cl_program Build(const char* source) const {
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    Check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    return program;
  }

  cl_device_id id;
  cl_context context;
};

}  // namespace clsan::bench

#endif  // CLSAN_BENCH_BENCH_H_
