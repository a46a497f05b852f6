// What a kernel's source says about comparing the results of two runs.
#ifndef CLSAN_KERNELS_PLAN_OUTPUT_H_
#define CLSAN_KERNELS_PLAN_OUTPUT_H_

#include <cstdint>
#include <string>
#include <vector>

namespace clsan::kernels {

enum class Number : uint8_t { kSigned, kUnsigned, kFloat };

// Adjacent numbers of one type: a scalar, a vector or an array.
struct Field {
  bool operator==(const Field&) const = default;

  std::string name;  // As it would follow a subscript: ".mass", or nothing.
  uint64_t offset = 0;
  Number number = Number::kUnsigned;
  uint64_t size = 1;  // Of one number.
  uint64_t count = 1;
};

// The type of which some memory holds an array. Padding and pointers are in no field.
struct Element {
  bool operator==(const Element&) const = default;

  uint64_t size = 1;
  std::vector<Field> fields = {Field{}};
  bool typed = false;  // Or else the bytes are all that is known.
};

struct Output {
  std::vector<Element> elements;  // By parameter: what is stored through it, else what it declares.
  // Worded for the coverage, and empty if there is no such reason.
  std::string unrepeatable;       // Why a rerun could rightly differ, or would be noticed.
  std::string unportable;         // Why another device could rightly differ.
  bool sees_groups = false;       // It can tell how its range is divided into groups.
  bool makes_integers = false;    // Out of floating-point values, by converting or comparing them.
  bool approximates = false;      // Calls functions whose last bits are the device's choice.
  bool follows_pointers = false;  // To global memory that may be no argument's.
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_PLAN_OUTPUT_H_
