#include "kernels/host/signature.h"

#include <algorithm>
#include <array>

namespace clsan::kernels {
namespace {

template <typename... Values>
void Add(std::string& signature, const Values&... values) {
  (signature.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

}  // namespace

std::string Signature(const Plan& plan, const Launch& launch, Given given) {
  const Geometry& geometry = launch.geometry;
  const bool steering = given == Given::kSteering;
  std::string signature;
  signature.reserve(128 + 48 * launch.arguments.size());
  Add(signature, given, geometry.local);
  if (steering) Add(signature, geometry.dimensions, geometry.offset, geometry.global);
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const Parameter& parameter = plan.parameters[index];
    const Argument& argument = launch.arguments[index];
    if (parameter.object >= 0) {
      if (plan.objects[parameter.object].space == Space::kLocal) Add(signature, argument.size);
    } else if (steering && parameter.steers) {
      signature.append(argument.bytes.data(), argument.bytes.size());
    }
  }
  return signature;
}

std::string Signature(const Plan& plan, const Launch& launch) {
  std::string signature = Signature(plan, launch, Given::kSteering);
  for (const Object& object : plan.objects) {
    if (IsGroupsOwn(object)) continue;
    const Argument& argument = launch.arguments[object.parameter];
    if (object.space == Space::kImage) {
      Add(signature, argument.image, argument.format);
      continue;
    }
    const Storage& storage = argument.storage;
    const auto alias = std::ranges::find(launch.arguments, storage.root,
                                         [](const Argument& other) { return other.storage.root; });
    const std::array<uint64_t, 6> numbers = {
        SizeOf(object, launch),
        storage.before,
        storage.flags,
        static_cast<uint64_t>(alias - launch.arguments.begin()),
        storage.offset - alias->storage.offset,
        object.read ? storage.unset.size() : 0};
    Add(signature, numbers);
    if (!object.read) continue;
    for (const ByteRange& range : storage.unset) Add(signature, range);
  }
  return signature;
}

}  // namespace clsan::kernels
