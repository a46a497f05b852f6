#include "kernels/host/names.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "report/finding.h"

namespace clsan::kernels {

using absl::StrCat;

Names::Names(const Plan& plan, const Launch& launch, const Header& header)
    : plan_(plan), launch_(launch), geometry_(launch.geometry) {
  for (int i = 0; i < 3 && launch.geometry.GroupSize() == 0; ++i) {
    geometry_.local[i] = std::max(1U, header.local_size[i]);
  }
}

std::string Names::Tuple(const std::array<size_t, 3>& values) const {
  if (geometry_.dimensions == 1) return StrCat(values[0]);
  return StrCat("(", absl::StrJoin(values.begin(), values.begin() + geometry_.dimensions, ", "),
                ")");
}

uint32_t Names::GroupOf(uint32_t item) const { return item / geometry_.GroupSize(); }

std::string Names::Item(uint32_t item, bool from_cell) const {
  std::array<size_t, 3> global, local, group;
  uint64_t lanes = item % geometry_.GroupSize();
  uint64_t groups = GroupOf(item);
  const uint64_t lane = lanes;
  for (int i = 0; i < 3; ++i) {
    group[i] = groups % geometry_.Groups(i);
    groups /= geometry_.Groups(i);
    const size_t start = group[i] * geometry_.local[i];
    const size_t size = std::min(geometry_.local[i], geometry_.global[i] - start);
    local[i] = lanes % size;
    lanes /= size;
    global[i] = geometry_.offset[i] + start + local[i];
  }
  if (from_cell && geometry_.Items() > kItemMask) return "another work-item";
  if (from_cell && plan_.orders_by_sub_group) {
    return StrCat("sub-group ", lane, " of group ", Tuple(group));
  }
  return StrCat("work-item ", Tuple(global), " (local ", Tuple(local), " in group ", Tuple(group),
                ")");
}

std::string Names::Name(uint32_t index) const {
  const Object& object = plan_.objects[index];
  if (object.parameter >= 0) return StrCat("argument ", object.parameter, " (", object.name, ")");
  return StrCat(Qualifier(object.space) + 2,
                object.size > object.element_size ? " array '" : " variable '", object.name, "'");
}

const Storage* Names::StorageOf(uint32_t index) const {
  const int parameter = plan_.objects[index].parameter;
  const Storage* storage = parameter >= 0 ? &launch_.arguments[parameter].storage : nullptr;
  return storage != nullptr && storage->root != nullptr ? storage : nullptr;
}

std::vector<std::string> Names::StorageNote(uint32_t index) const {
  const Storage* storage = StorageOf(index);
  if (storage == nullptr) return {};
  return {StrCat(Name(index), " is ", storage->kind, " #", storage->number, " (created at ",
                 At(storage->created), "), of ", storage->size, " bytes")};
}

int64_t Names::IndexOf(const Record& record) const {
  const Storage* storage = StorageOf(record.object);
  const auto at = static_cast<int64_t>(record.at - (storage != nullptr ? storage->before : 0));
  const auto step = static_cast<int64_t>(plan_.objects[record.object].element_size);
  return at / step - (at % step < 0 ? 1 : 0);
}

std::string Names::Element(const Record& record) const {
  const Object& object = plan_.objects[record.object];
  if (object.parameter < 0 && object.size == object.element_size) return object.name;
  return StrCat(object.name, "[", IndexOf(record), "]");
}

}  // namespace clsan::kernels
