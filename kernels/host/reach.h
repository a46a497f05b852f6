// Works out, from a launch's numbers alone, which bytes an access can reach.
#ifndef CLSAN_KERNELS_HOST_REACH_H_
#define CLSAN_KERNELS_HOST_REACH_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "kernels/host/launch.h"
#include "kernels/plan/plan.h"

namespace clsan::kernels {

// As much of a map as a handful of symbols needs, without the heap.
template <typename T>
struct BySymbol : absl::InlinedVector<std::pair<int, T>, 6> {
  T Get(int symbol) const {
    const auto it = std::ranges::find(*this, symbol, &std::pair<int, T>::first);
    return it != this->end() ? it->second : T();
  }
  T& operator[](int symbol) {
    const auto it = std::ranges::find(*this, symbol, &std::pair<int, T>::first);
    return it != this->end() ? it->second : this->emplace_back(symbol, T()).second;
  }
  void DropZeroes() {
    const auto is_zero = [](const std::pair<int, T>& entry) { return entry.second == T(); };
    this->erase(std::remove_if(this->begin(), this->end(), is_zero), this->end());
  }
};

// The accesses start at `base` plus, for each axis, its step times any number in its range.
struct Reach {
  struct Axis {
    int64_t step = 0;
    int64_t low = 0;
    int64_t high = 0;  // Inclusive.
  };

  int64_t base = 0;
  // In each dimension there is either the global id, less its offset, or both the local
  // id and the group id. The iterations of loops follow.
  BySymbol<Axis> axes;
  int64_t begin = 0;  // Of the bytes, as offsets from the argument's pointer.
  int64_t end = 0;
  bool never = false;  // No item makes the access.
  bool exact = false;  // The first byte and the last are really touched.
};

// Empty unless the hook's address is linear in the ids and in the iterations of counted loops.
std::optional<Reach> FindReach(const Plan& plan, const Hook& hook, const Launch& launch);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_REACH_H_
