// Who may have touched each cell of a group's local memory, on the paths to one point of a
// rehearsal.
#ifndef CLSAN_KERNELS_HOST_LOCAL_TRAFFIC_H_
#define CLSAN_KERNELS_HOST_LOCAL_TRAFFIC_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/plan/plan.h"

namespace clsan::kernels {

// A work-item's number in its group, or one of these.
using Who = int16_t;
inline constexpr Who kNobody = -1;
inline constexpr Who kSeveral = -2;

// A flag for each work-item of the group.
using Present = std::vector<uint8_t>;

// Copies share their cells until one of them changes.
class LocalTraffic {
 public:
  LocalTraffic() = default;
  explicit LocalTraffic(size_t cells) : cells_(std::make_shared<std::vector<Cell>>(cells)) {}

  // Returns false if the access may race, or `needs_value` and may find none. `fills` says that a
  // write surely covers the whole cell.
  bool Touch(size_t cell, Who who, Action action, bool fills, bool needs_value);

  // Passes a barrier that fences local memory. `interval` is a number never given before.
  void Fence(uint64_t interval);

  // Adds the paths of `other`, on which `there` are present as `here` are on these. Calls `clash`
  // for cells on which the two may race. Returns whether anything changed.
  bool Join(const LocalTraffic& other, const Present& here, const Present& there,
            absl::FunctionRef<void(size_t cell)> clash);

 private:
  struct Cell {
    bool operator==(const Cell&) const = default;

    // Since the last fence.
    Who reader = kNobody;
    Who writer = kNobody;
    Who atomic = kNobody;
    Who sees_value = kNobody;  // On all paths. kSeveral stands for everybody.
  };

  std::vector<Cell>& Edit();

  std::shared_ptr<std::vector<Cell>> cells_;
  // Where each path last passed a fence, sorted. A group passes it as one, so paths that differ in
  // this are alternatives and cannot race.
  std::vector<uint64_t> intervals_ = {0};
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_LOCAL_TRAFFIC_H_
