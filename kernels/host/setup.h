// Decides how to check one launch: which twin, and where its shadow cells go.
#ifndef CLSAN_KERNELS_HOST_SETUP_H_
#define CLSAN_KERNELS_HOST_SETUP_H_

#include <cstdint>
#include <vector>

#include "kernels/host/driver.h"
#include "kernels/host/launch.h"
#include "kernels/host/proof.h"
#include "kernels/twin/variant.h"

namespace clsan::kernels {

// From the most thorough to the least demanding.
enum class Effort : uint8_t {
  kFull,
  kLocalCellsInGlobal,
  kNoLocalShadow,
  kBounds,
};

struct Setup {
  Variant variant;
  std::vector<uint64_t> first_cell;  // By object: in the shadow, or among the local cells.
  uint64_t local_cells = 0;          // For one group.
  uint64_t first_local_cell = 0;     // If they are in the shadow.
  uint64_t shadow_size = 0;
  uint64_t page_size = 0;
  bool fits = true;  // In the device's memories.
};

// `repeat` says that an earlier launch has vouched for the repeatable hooks.
Setup ChooseSetup(const Plan& plan, const Device& device, const Launch& launch, const Proof& proof,
                  Effort effort, bool repeat);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_SETUP_H_
