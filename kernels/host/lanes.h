// One integer for each work-item of a group, and arithmetic on all of them at once.
#ifndef CLSAN_KERNELS_HOST_LANES_H_
#define CLSAN_KERNELS_HOST_LANES_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/plan/script.h"

namespace clsan::kernels {

inline constexpr int64_t kNotKnown = INT64_MIN;

// Cheap to copy.
class Lanes {
 public:
  explicit Lanes(int64_t all = kNotKnown) : all_(all) {}
  explicit Lanes(std::vector<int64_t> each)
      : each_(std::make_shared<const std::vector<int64_t>>(std::move(each))) {}

  int64_t operator[](size_t lane) const { return each_ != nullptr ? (*each_)[lane] : all_; }

  // False may also mean that they only happen to be equal.
  bool IsUniform() const { return each_ == nullptr; }
  bool IsCopyOf(const Lanes& other) const { return all_ == other.all_ && each_ == other.each_; }

 private:
  int64_t all_ = kNotKnown;
  std::shared_ptr<const std::vector<int64_t>> each_;
};

// Does the step's arithmetic as OpenCL C would, for `count` lanes.
Lanes Compute(const Step& step, const Lanes& left, const Lanes& right, size_t count);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_LANES_H_
