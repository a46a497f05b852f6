// Compares two results of one launch, number by number.
#ifndef CLSAN_COMPARE_DIFFERENCES_H_
#define CLSAN_COMPARE_DIFFERENCES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compare/recording.h"

namespace clsan::compare {

// Two numbers agree if they are equal, if both are NaN, or if both are finite and at most
// `absolute`, or `relative` times the larger, apart.
struct Allowance {
  double relative = 0;
  double absolute = 0;
};

// By memory, then by field. Empty for a memory that is not compared.
using Allowances = std::vector<std::vector<Allowance>>;

// For two runs on one device: none.
Allowances ExactAllowances(const Recording& recording);

// For two devices. Floating point gets `tolerance`, or else its type's default, relative to each
// number and to the field's typical magnitude, since cancellation leaves errors of that size.
Allowances DeviceAllowances(const Recording& recording, const Contents& expected,
                            std::optional<double> tolerance);

// What differs in one memory.
struct Difference {
  struct Example {
    std::string place;  // "out[12].mass".
    std::string expected;
    std::string actual;
  };

  size_t memory = 0;
  uint64_t elements = 0;
  uint64_t differing = 0;
  std::vector<Example> first;
  bool in_integers = false;
  double largest_float_gap = 0;  // In multiples of its type's epsilon.
};

std::vector<Difference> Compare(const Recording& recording, const Allowances& allowances,
                                const Contents& expected, const Contents& actual);

// The largest of the typical magnitudes of the floating-point fields that the launch is given.
double InputMagnitude(const Recording& recording);

// A line for each memory and each example. `expected` and `actual` say whose values they are.
std::vector<std::string> Describe(const Recording& recording,
                                  const std::vector<Difference>& differences,
                                  const std::string& expected, const std::string& actual);

// The type of a pixel of `size` bytes.
kernels::Element PixelElement(const Image& image, uint64_t size);

}  // namespace clsan::compare

#endif  // CLSAN_COMPARE_DIFFERENCES_H_
