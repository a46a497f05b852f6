#include "compare/differences.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace clsan::compare {
namespace {

using kernels::Field;
using kernels::Number;

static_assert(std::numeric_limits<long double>::digits >= 64, "must hold any integer exactly");

constexpr size_t kExamples = 4;
constexpr uint64_t kSamples = 4096;
// The specification sets no precision for filtering, and GPUs use 8 bits for the weights.
constexpr double kFilterTolerance = 1e-2;

struct FloatType {
  double tolerance;
  double epsilon;
  double smallest;  // Devices may flush what is smaller to zero.
  int digits;
};

FloatType TypeOf(const Field& field) {
  if (field.size == 2) return {1e-2, 0x1p-10, 0x1p-14, 5};
  if (field.size == 4) return {1e-4, FLT_EPSILON, FLT_MIN, 9};
  return {1e-9, DBL_EPSILON, DBL_MIN, 17};
}

double FromHalf(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  const double magnitude = exponent == 0   ? std::ldexp(fraction, -24)
                           : exponent < 31 ? std::ldexp(fraction + 1024, exponent - 25)
                           : fraction == 0 ? INFINITY
                                           : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

long double Load(const Field& field, const char* at) {
  uint64_t bits = 0;
  std::memcpy(&bits, at, field.size);
  const uint64_t spare = 64 - 8 * field.size;
  if (field.number == Number::kUnsigned) return bits;
  if (field.number == Number::kSigned) return static_cast<int64_t>(bits << spare) >> spare;
  if (field.size == 2) return FromHalf(bits);
  if (field.size == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

std::string Print(const Field& field, long double value) {
  const int digits = field.number == Number::kFloat ? TypeOf(field).digits : 20;
  return absl::StrFormat("%.*Lg", digits, value);
}

// The median magnitude of a sample of the field's numbers, leaving out zeroes and those that are
// the same in `before`.
double Typical(const Memory& memory, const Field& field, const std::string& bytes,
               const std::string* before) {
  const uint64_t numbers = memory.size / memory.element.size * field.count;
  std::vector<double> sample;
  // A sparse result needs a closer look.
  for (uint64_t step = numbers / kSamples | 1;; step = step / 64 | 1) {
    for (uint64_t i = 0; i < numbers; i += step) {
      const uint64_t at =
          i / field.count * memory.element.size + field.offset + i % field.count * field.size;
      if (before != nullptr && std::memcmp(&bytes[at], &(*before)[at], field.size) == 0) continue;
      const auto magnitude = static_cast<double>(std::abs(Load(field, &bytes[at])));
      if (std::isnormal(magnitude)) sample.push_back(magnitude);
    }
    if (step == 1 || sample.size() >= 16 || before == nullptr) break;
    sample.clear();
  }
  if (sample.empty()) return 0;
  const auto middle = sample.begin() + (sample.size() - 1) / 2;
  std::nth_element(sample.begin(), middle, sample.end());
  return *middle;
}

bool FiltersLinearly(const Recording& recording) {
  const auto is_image = [](const Memory& memory) { return memory.image.has_value(); };
  const auto is_linear = [](const Argument& argument) {
    return argument.sampler[2] == CL_FILTER_LINEAR;
  };
  return std::ranges::any_of(recording.memories, is_image) &&
         (absl::StrContains(recording.source, "CLK_FILTER_LINEAR") ||
          std::ranges::any_of(recording.arguments, is_linear));
}

// Whether the image's integers stand for fractions, to which a device may round either way.
bool IsNormalized(const Memory& memory) {
  const cl_channel_type type = memory.image ? memory.image->channel_type : 0;
  return type == CL_UNORM_INT8 || type == CL_UNORM_INT16 || type == CL_SNORM_INT8 ||
         type == CL_SNORM_INT16;
}

std::string Place(const Memory& memory, uint64_t index, const Field& field, uint64_t lane) {
  const std::string inner = field.count > 1 ? absl::StrCat(field.name, "[", lane, "]") : field.name;
  if (!memory.image) return absl::StrCat(memory.name, "[", index, "]", inner);
  const auto [width, height, depth] = memory.image->Region();
  return absl::StrCat(memory.name, "(", index % width, ", ", index / width % height,
                      depth > 1 ? absl::StrCat(", ", index / width / height) : "", ")", inner);
}

// Returns whether the element differs.
bool CompareElement(const Memory& memory, const std::vector<Allowance>& allowances, uint64_t index,
                    const char* expected, const char* actual, Difference& difference) {
  bool differs = false;
  for (size_t i = 0; i < allowances.size(); ++i) {
    const Field& field = memory.element.fields[i];
    for (uint64_t lane = 0; lane < field.count; ++lane) {
      const long double wanted = Load(field, expected + field.offset + lane * field.size);
      const long double got = Load(field, actual + field.offset + lane * field.size);
      if (wanted == got || (std::isnan(wanted) && std::isnan(got))) continue;
      const auto apart = static_cast<double>(std::abs(wanted - got));
      const auto larger = static_cast<double>(std::max(std::abs(wanted), std::abs(got)));
      const double allowed = std::max(allowances[i].absolute, allowances[i].relative * larger);
      if (std::isfinite(apart) && apart <= allowed) continue;

      if (field.number == Number::kFloat) {
        const double gap = std::isnan(apart) ? INFINITY : apart / TypeOf(field).epsilon;
        difference.largest_float_gap = std::max(difference.largest_float_gap, gap);
      } else {
        difference.in_integers = true;
      }
      if (!std::exchange(differs, true) && difference.first.size() < kExamples) {
        difference.first.push_back(
            {Place(memory, index, field, lane), Print(field, wanted), Print(field, got)});
      }
    }
  }
  return differs;
}

}  // namespace

Allowances ExactAllowances(const Recording& recording) {
  Allowances allowances;
  for (const Memory& memory : recording.memories) {
    allowances.emplace_back(memory.written ? memory.element.fields.size() : 0);
  }
  return allowances;
}

Allowances DeviceAllowances(const Recording& recording, const Contents& expected,
                            std::optional<double> tolerance) {
  if (!tolerance && FiltersLinearly(recording)) tolerance = kFilterTolerance;
  Allowances allowances(recording.memories.size());
  for (size_t i = 0; i < allowances.size(); ++i) {
    const Memory& memory = recording.memories[i];
    if (!memory.written || !memory.element.typed) continue;
    for (const Field& field : memory.element.fields) {
      Allowance& allowance = allowances[i].emplace_back();
      if (field.number == Number::kFloat) {
        allowance.relative = tolerance.value_or(TypeOf(field).tolerance);
        const double typical = Typical(memory, field, expected[i], &recording.inputs[i]);
        allowance.absolute = std::max(allowance.relative * typical, TypeOf(field).smallest);
      } else if (IsNormalized(memory)) {
        const double full_scale = std::ldexp(1, 8 * static_cast<int>(field.size));
        allowance.absolute = std::max(1.0, tolerance.value_or(1e-4) * full_scale);
      }
    }
  }
  return allowances;
}

std::vector<Difference> Compare(const Recording& recording, const Allowances& allowances,
                                const Contents& expected, const Contents& actual) {
  std::vector<Difference> differences;
  for (size_t i = 0; i < allowances.size(); ++i) {
    if (allowances[i].empty() || expected[i] == actual[i]) continue;
    const Memory& memory = recording.memories[i];
    const uint64_t size = memory.element.size;
    Difference difference = {.memory = i, .elements = memory.size / size};
    for (uint64_t index = 0; index < difference.elements; ++index) {
      const char* wanted = &expected[i][index * size];
      const char* got = &actual[i][index * size];
      difference.differing += std::memcmp(wanted, got, size) != 0 &&
                              CompareElement(memory, allowances[i], index, wanted, got, difference);
    }
    if (difference.differing > 0) differences.push_back(std::move(difference));
  }
  return differences;
}

double InputMagnitude(const Recording& recording) {
  double largest = 0;
  for (size_t i = 0; i < recording.memories.size(); ++i) {
    const Memory& memory = recording.memories[i];
    for (const Field& field : memory.element.fields) {
      if (field.number != Number::kFloat || !memory.read) continue;
      largest = std::max(largest, Typical(memory, field, recording.inputs[i], nullptr));
    }
  }
  return largest;
}

std::vector<std::string> Describe(const Recording& recording,
                                  const std::vector<Difference>& differences,
                                  const std::string& expected, const std::string& actual) {
  std::vector<std::string> lines;
  for (const Difference& difference : differences) {
    const auto argument = std::ranges::find_if(recording.arguments, [&](const Argument& each) {
      return each.kind == Argument::Kind::kMemory && each.memory == difference.memory;
    });
    lines.push_back(absl::StrCat("argument ", argument - recording.arguments.begin(), " (",
                                 recording.memories[difference.memory].name, ") differs in ",
                                 difference.differing, " of ", difference.elements, " elements"));
    for (const Difference::Example& example : difference.first) {
      lines.push_back(absl::StrCat(example.place, " is ", example.actual, " ", actual, ", but ",
                                   example.expected, " ", expected));
    }
  }
  return lines;
}

kernels::Element PixelElement(const Image& image, uint64_t size) {
  struct Channel {
    cl_channel_type type;
    Number number;
    uint64_t size;
  };
  static constexpr Channel kChannels[] = {
      {CL_SNORM_INT8, Number::kSigned, 1},       {CL_SNORM_INT16, Number::kSigned, 2},
      {CL_UNORM_INT8, Number::kUnsigned, 1},     {CL_UNORM_INT16, Number::kUnsigned, 2},
      {CL_SIGNED_INT8, Number::kSigned, 1},      {CL_SIGNED_INT16, Number::kSigned, 2},
      {CL_SIGNED_INT32, Number::kSigned, 4},     {CL_UNSIGNED_INT8, Number::kUnsigned, 1},
      {CL_UNSIGNED_INT16, Number::kUnsigned, 2}, {CL_UNSIGNED_INT32, Number::kUnsigned, 4},
      {CL_HALF_FLOAT, Number::kFloat, 2},        {CL_FLOAT, Number::kFloat, 4}};
  const auto* channel = std::ranges::find(kChannels, image.channel_type, &Channel::type);
  if (channel == std::end(kChannels)) return {.size = size, .fields = {{.count = size}}};
  return {.size = size,
          .fields = {{"", 0, channel->number, channel->size, size / channel->size}},
          .typed = true};
}

}  // namespace clsan::compare
