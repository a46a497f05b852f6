// Talking to the driver: owned objects, and what a device is like.
#ifndef CLSAN_KERNELS_HOST_DRIVER_H_
#define CLSAN_KERNELS_HOST_DRIVER_H_

#include <CL/cl_icd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"

namespace clsan::kernels {

// One reference to an OpenCL object, with the function that releases it.
template <typename Handle>
struct Releaser {
  void operator()(Handle handle) const { release(handle); }
  cl_int (*release)(Handle) = nullptr;
};
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Handle>>;

struct Device {
  static Device Describe(const cl_icd_dispatch& driver, cl_device_id id);

  cl_device_id id = nullptr;
  std::string identity;               // Differs whenever the compiler might.
  std::vector<std::string> features;  // The names of its extensions.
  int address_bits = 64;
  uint64_t local_memory = 0;
  uint64_t global_memory = 0;
  uint64_t max_allocation = 0;
  bool supported = false;  // Is little-endian, and has OpenCL 1.2 and a compiler.
  bool cpu = false;
  bool serial = false;  // The items of a group take turns on one thread.
  bool nvidia = false;
  bool long_atomics = false;
};

// kResourceExhausted if asking for less might help.
absl::Status Refused(const char* what, cl_int error);

// The event's execution status, or an error.
cl_int StatusOf(const cl_icd_dispatch& driver, const Owned<cl_event>& event);

// Builds `source` for one device. Fails with the first error of the build log.
absl::StatusOr<Owned<cl_program>> BuildProgram(const cl_icd_dispatch& driver, cl_context context,
                                               cl_device_id device, const std::string& source,
                                               const std::string& options);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_DRIVER_H_
