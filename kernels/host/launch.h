// What the layer tells the kernel checks about one launch, and what it gets back.
#ifndef CLSAN_KERNELS_HOST_LAUNCH_H_
#define CLSAN_KERNELS_HOST_LAUNCH_H_

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "kernels/plan/plan.h"
#include "report/finding.h"
#include "support/stack.h"

namespace clsan::kernels {

struct ByteRange {
  bool empty() const { return begin >= end; }
  void Include(ByteRange more) {
    if (!more.empty())
      *this = empty() ? more : ByteRange{std::min(begin, more.begin), std::max(end, more.end)};
  }

  uint64_t begin = 0;
  uint64_t end = 0;
};

// The buffer, sub-buffer or SVM block behind an argument.
struct Storage {
  const void* root = nullptr;  // Identifies the allocation. Null if the storage is unknown.
  uint64_t offset = 0;         // In the allocation.
  uint64_t size = 0;
  uint64_t before = 0;  // The bytes of an SVM block that lie before the pointer.
  cl_mem_flags flags = 0;
  std::vector<ByteRange> unset;  // What nothing has written yet.

  // For findings: "buffer" #3, created at that place.
  const char* kind = "";
  uint64_t number = 0;
  StackId created = StackId::kNone;
};

using ImageSize = std::array<cl_uint, 4>;  // Width, height, depth and layers.

struct Argument {
  enum class Kind : uint8_t { kBytes, kLocal, kSvmPointer };

  Kind kind = Kind::kBytes;
  absl::InlinedVector<char, 16> bytes;  // A value, a handle or an SVM pointer.
  uint64_t size = 0;                    // As given to clSetKernelArg.
  Storage storage;
  // The kernel checks fill these in, for an image.
  ImageSize image = {};
  cl_image_format format = {};
};

struct Geometry {
  uint64_t Items() const { return global[0] * global[1] * global[2]; }
  uint64_t GroupSize() const { return local[0] * local[1] * local[2]; }
  uint64_t Groups(int dimension) const {
    return (global[dimension] + local[dimension] - 1) / local[dimension];
  }
  uint64_t AllGroups() const { return Groups(0) * Groups(1) * Groups(2); }
  bool HasEvenGroups() const {
    return GroupSize() != 0 && global[0] % local[0] == 0 && global[1] % local[1] == 0 &&
           global[2] % local[2] == 0;
  }

  cl_uint dimensions = 1;
  std::array<size_t, 3> offset = {0, 0, 0};
  std::array<size_t, 3> global = {1, 1, 1};
  std::array<size_t, 3> local = {0, 0, 0};  // Zeroes if the driver is to choose.
};

// The lowest and highest bytes touched through one argument, as offsets in its storage.
struct Footprint {
  bool measured = false;
  ByteRange read;
  ByteRange written;
};

using Footprints = absl::InlinedVector<Footprint, 6>;  // By argument.

// A value given to clSetKernelExecInfo.
struct ExecInfo {
  cl_kernel_exec_info name = 0;
  std::string value;
};

// What the checks made of one launch.
struct Hazards {
  std::optional<Rule> found;  // An error or a warning.
  std::string doubt;          // Why one could have been missed. Empty if all was checked.
};

struct Launch {
  cl_command_queue queue = nullptr;
  Geometry geometry;
  std::vector<Argument> arguments;
  std::vector<ExecInfo> exec_info;
  absl::Span<const cl_event> wait_list;
  cl_event* event = nullptr;
  bool* enqueued = nullptr;  // Set as soon as a twin has taken the launch's place.
  StackId stack = StackId::kNone;
  std::shared_ptr<Hazards> hazards;  // If not null, it is filled in before it is let go.

  // Called exactly once, with no lock held: either before the launch call returns, or from a later
  // ResultCollector::Collect(). Gets a footprint for each argument, or none if nothing was
  // measured.
  std::function<void(const Footprints&)> on_footprints;
};

// Whether the argument points to memory that the layer does not know, such as system SVM.
inline bool IsUnbounded(const Argument& argument) {
  return argument.storage.root == nullptr &&
         std::ranges::any_of(argument.bytes, [](char byte) { return byte != 0; });
}

// Stands for the size of such memory, half of it before the pointer.
inline constexpr uint64_t kUnbounded = uint64_t{1} << 62;

// The size that accesses to an object are checked against.
inline uint64_t SizeOf(const Object& object, const Launch& launch) {
  if (object.parameter < 0) return object.size;
  const Argument& argument = launch.arguments[object.parameter];
  if (object.space == Space::kLocal) return argument.size;
  return IsUnbounded(argument) ? kUnbounded : argument.storage.size;
}

// The value of a symbol that is the same for all items: a size, an offset or an integer parameter.
inline int64_t NumberOf(int symbol, const Plan& plan, const Launch& launch) {
  if (symbol < kParameter) {
    const Geometry& geometry = launch.geometry;
    const int dimension = symbol % 3;
    return static_cast<int64_t>(symbol >= kGlobalOffset ? geometry.offset[dimension]
                                : symbol >= kGlobalSize ? geometry.global[dimension]
                                : symbol >= kGroupCount ? geometry.Groups(dimension)
                                                        : geometry.local[dimension]);
  }
  const auto& bytes = launch.arguments[symbol - kParameter].bytes;
  uint64_t value = 0;
  const size_t size = std::clamp<size_t>(bytes.size(), 1, sizeof value);
  std::memcpy(&value, bytes.data(), std::min(size, bytes.size()));
  const int spare = static_cast<int>(64 - 8 * size);
  return plan.parameters[symbol - kParameter].is_signed
             ? static_cast<int64_t>(value << spare) >> spare
             : static_cast<int64_t>(value);
}

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_LAUNCH_H_
