// Sources and plans as bytes, for the rewriter's pipes and the disk cache.
#ifndef CLSAN_KERNELS_PLAN_ENCODING_H_
#define CLSAN_KERNELS_PLAN_ENCODING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace clsan::kernels {

// T is DeviceMacros, FlatSource, FlattenRequest, FlattenReply, PlanRequest or Plan.
template <typename T>
std::string Encode(const T& value);

// Empty if the bytes are not an encoded T.
template <typename T>
std::optional<T> Decode(absl::string_view bytes);

// The same in every process.
uint64_t ContentHash(absl::string_view bytes);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_PLAN_ENCODING_H_
