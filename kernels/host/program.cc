#include "kernels/host/program.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"

namespace clsan::kernels {

void Program::SetSource(std::string source) {
  const std::lock_guard lock(mutex_);
  has_source_ = true;
  units_ = {{.source = std::move(source)}};
}

void Program::SetBinary(cl_device_id device, absl::string_view binary) {
  const std::lock_guard lock(mutex_);
  flat_.insert_or_assign(device, services_.analyser.RecallBinary(binary));
}

void Program::SetLinkedFrom(absl::Span<const std::shared_ptr<Program>> inputs) {
  std::vector<Unit> units;
  std::map<cl_device_id, absl::StatusOr<FlatSource>> flat;
  for (const std::shared_ptr<Program>& input : inputs) {
    const std::lock_guard lock(input->mutex_);
    units.insert(units.end(), input->units_.begin(), input->units_.end());
    if (inputs.size() == 1) flat = input->flat_;
  }
  const std::lock_guard lock(mutex_);
  units_ = std::move(units);
  flat_ = std::move(flat);
}

void Program::Build(absl::Span<const cl_device_id> devices, const std::string& options,
                    const std::map<std::string, std::shared_ptr<Program>>& headers) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, header] : headers) {
    const std::lock_guard lock(header->mutex_);
    if (header->has_source_) texts[name] = header->units_[0].source;
  }
  const std::lock_guard lock(mutex_);
  if (!has_source_) return;
  Unit& unit = units_[0];
  // Devices built for earlier keep the options that they were built with.
  for (const auto& [device, built_with] : built_for_) {
    if (unit.options != options && std::ranges::count(devices, device) == 0) FlatFor(device);
  }
  unit.options = options;
  unit.headers = std::move(texts);
  for (cl_device_id device : devices) {
    built_for_[device] = options;
    flat_.erase(device);
    std::erase_if(kernels_, [&](const auto& entry) { return entry.first.first == device; });
  }
  if (!absl::StrContains(unit.source, "include")) return;
  // Headers on disk may have changed or gone by the first launch.
  std::error_code error;
  unit.directory = std::filesystem::current_path(error);
  for (cl_device_id device : devices) FlatFor(device);
}

void Program::NoteBinary(cl_device_id device, absl::string_view binary) {
  const std::lock_guard lock(mutex_);
  const absl::StatusOr<FlatSource>& flat = FlatFor(device);
  if (flat.ok()) services_.analyser.RememberBinary(binary, *flat);
}

std::shared_ptr<CheckedKernel> Program::KernelFor(cl_device_id device, const std::string& name) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<CheckedKernel>& kernel = kernels_[{device, name}];
  if (kernel != nullptr) return kernel;
  const absl::StatusOr<FlatSource>& flat = FlatFor(device);
  Plan plan = flat.ok() ? services_.analyser.MakePlan(*flat, name)
                        : Plan{.failure = std::string(flat.status().message()), .kernel = name};
  kernel = std::make_shared<CheckedKernel>(services_, context_, services_.DeviceOf(device),
                                           std::move(plan), flat.ok() ? flat->build_options : "");
  return kernel;
}

std::optional<Unit> Program::UnitFor(cl_device_id device) {
  const std::lock_guard lock(mutex_);
  if (!built_for_.contains(device)) return std::nullopt;
  return Unit{.source = units_[0].source, .options = built_for_[device]};
}

absl::StatusOr<FlatSource> Program::FlatSourceFor(cl_device_id device) {
  const std::lock_guard lock(mutex_);
  return FlatFor(device);
}

const absl::StatusOr<FlatSource>& Program::FlatFor(cl_device_id id) {
  if (const auto it = flat_.find(id); it != flat_.end()) return it->second;
  const Device& device = services_.DeviceOf(id);
  absl::StatusOr<FlatSource>& flat = flat_[id];
  if (!device.supported) {
    flat = absl::UnimplementedError("its device is big-endian, or lacks OpenCL 1.2 or a compiler");
  } else if (!units_.empty()) {
    flat = services_.analyser.Flatten(context_, device, units_);
  } else {
    flat = absl::NotFoundError("its program has no OpenCL C source");
    // A sub-device runs the binary that was given for its parent.
    for (const auto& [other, source] : flat_) {
      if (other != id && services_.DeviceOf(other).identity == device.identity) flat = source;
    }
  }
  return flat;
}

}  // namespace clsan::kernels
