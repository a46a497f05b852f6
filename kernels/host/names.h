// How findings speak of the work-items, arguments and elements of one launch.
#ifndef CLSAN_KERNELS_HOST_NAMES_H_
#define CLSAN_KERNELS_HOST_NAMES_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/host/launch.h"
#include "kernels/twin/protocol.h"

namespace clsan::kernels {

// An `index` is that of an object of the plan.
class Names {
 public:
  Names(const Plan& plan, const Launch& launch, const Header& header);

  // "35", or "(3, 2)" in two dimensions.
  std::string Tuple(const std::array<size_t, 3>& values) const;

  // "work-item 35 (local 3 in group 1)". A number from a shadow cell may say less than that.
  std::string Item(uint32_t item, bool from_cell = false) const;
  uint32_t GroupOf(uint32_t item) const;

  // "argument 1 (out)", "local array 'tile'"
  std::string Name(uint32_t index) const;

  // "out[61]"
  std::string Element(const Record& record) const;

  // "argument 1 (out) is buffer #2 (created at main.c:20), of 256 bytes", if it is a buffer.
  std::vector<std::string> StorageNote(uint32_t index) const;
  const Storage* StorageOf(uint32_t index) const;

 protected:
  const Plan& plan_;
  const Launch& launch_;
  Geometry geometry_;  // With the group size that the launch really had.

 private:
  int64_t IndexOf(const Record& record) const;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_NAMES_H_
