// One launch with everything that it needs, free of the program and the device that it came from.
#ifndef CLSAN_COMPARE_RECORDING_H_
#define CLSAN_COMPARE_RECORDING_H_

#include <CL/cl.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/host/launch.h"
#include "kernels/plan/output.h"

namespace clsan::compare {

// A launch with more memory than this is neither compared nor captured.
inline constexpr uint64_t kMaxLaunchBytes = uint64_t{1} << 30;

// The bytes of each of a recording's memories. In results, empty for those that are not written.
using Contents = std::vector<std::string>;

// Its pixels are kept without padding between rows.
struct Image {
  // As for clEnqueueReadImage.
  std::array<size_t, 3> Region() const {
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return {width, layers, 1};
    return {width, std::max<size_t>(height, 1), std::max<size_t>({depth, layers, 1})};
  }

  cl_mem_object_type type = 0;
  cl_channel_order order = 0;
  cl_channel_type channel_type = 0;
  size_t width = 0;  // These are zero where the type has no such dimension.
  size_t height = 0;
  size_t depth = 0;
  size_t layers = 0;
};

struct Memory {
  std::string name;  // Of the first parameter that it is given for.
  uint64_t size = 0;
  std::optional<Image> image;
  kernels::Element element;
  bool read = false;
  bool written = false;
};

struct Argument {
  enum class Kind : uint8_t { kValue, kNull, kLocal, kMemory, kSampler };

  Kind kind = Kind::kValue;
  std::string name;
  std::string value;
  uint64_t size = 0;                    // Of local memory.
  size_t memory = 0;                    // An index.
  std::array<cl_uint, 3> sampler = {};  // As for clCreateSampler.
};

struct Recording {
  std::string kernel;
  std::string source;
  std::string options;
  kernels::Geometry geometry;
  std::vector<Argument> arguments;
  std::vector<Memory> memories;
  Contents inputs;
};

}  // namespace clsan::compare

#endif  // CLSAN_COMPARE_RECORDING_H_
