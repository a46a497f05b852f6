#include "compare/snapshot.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "compare/build_text.h"
#include "compare/differences.h"
#include "compare/runner.h"
#include "support/ask.h"

namespace clsan::compare {
namespace {

using absl::UnimplementedError;

void* HandleIn(const kernels::Argument& argument) {
  void* handle = nullptr;
  std::memcpy(static_cast<void*>(&handle), argument.bytes.data(),
              std::min(argument.bytes.size(), sizeof handle));
  return handle;
}

// The program's own text where that stands alone, else the text with its headers expanded.
absl::Status TakeSource(kernels::Program& program, cl_device_id device, Recording& recording) {
  if (const std::optional<kernels::Unit> unit = program.UnitFor(device)) {
    const SiftedOptions options = SiftOptions(unit->options);
    recording.source = unit->source;
    recording.options = options.kept;
    if (!options.others && !MayOpenFiles(unit->source)) return absl::OkStatus();
  }
  const absl::StatusOr<kernels::FlatSource> flat = program.FlatSourceFor(device);
  if (!flat.ok()) return flat.status();
  recording.source = flat->text;
  recording.options = SiftOptions(flat->build_options).kept;
  return absl::OkStatus();
}

Image DescribeImage(const cl_icd_dispatch& driver, cl_mem handle) {
  const auto size = [&](cl_image_info key) {
    return Ask<size_t>(driver.clGetImageInfo, handle, key);
  };
  const auto type = Ask<cl_mem_object_type>(driver.clGetMemObjectInfo, handle, CL_MEM_TYPE);
  const auto format = Ask<cl_image_format>(driver.clGetImageInfo, handle, CL_IMAGE_FORMAT);
  return {.type = type,
          .order = format.image_channel_order,
          .channel_type = format.image_channel_data_type,
          .width = size(CL_IMAGE_WIDTH),
          .height = size(CL_IMAGE_HEIGHT),
          .depth = size(CL_IMAGE_DEPTH),
          .layers = size(CL_IMAGE_ARRAY_SIZE)};
}

}  // namespace

absl::Status Snapshot::Describe(kernels::Program& program, cl_device_id device,
                                const kernels::Plan& plan, const kernels::Launch& launch,
                                const std::vector<bool>& samplers) {
  if (!plan.failure.empty()) return UnimplementedError(plan.failure);
  if (plan.parameters.size() != launch.arguments.size()) {
    return UnimplementedError("the driver and Clang disagree on its parameters");
  }
  const bool has_svm = std::ranges::any_of(launch.arguments, [](const kernels::Argument& each) {
    return each.kind == kernels::Argument::Kind::kSvmPointer;
  });
  if (!launch.exec_info.empty() || (has_svm && plan.output.follows_pointers)) {
    return UnimplementedError("it may follow pointers in shared virtual memory");
  }
  recording_.kernel = plan.kernel;
  recording_.geometry = launch.geometry;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const kernels::Argument& given = launch.arguments[i];
    const kernels::Parameter& parameter = plan.parameters[i];
    Argument& argument = recording_.arguments.emplace_back(Argument{.name = parameter.name});
    if (samplers[i]) {
      const auto ask = [&](cl_sampler_info key) {
        return Ask<cl_uint>(driver_.clGetSamplerInfo, static_cast<cl_sampler>(HandleIn(given)),
                            key);
      };
      argument.kind = Argument::Kind::kSampler;
      argument.sampler = {ask(CL_SAMPLER_NORMALIZED_COORDS), ask(CL_SAMPLER_ADDRESSING_MODE),
                          ask(CL_SAMPLER_FILTER_MODE)};
    } else if (parameter.object < 0) {
      argument.value.assign(given.bytes.data(), given.bytes.size());
    } else if (plan.objects[parameter.object].space == kernels::Space::kLocal) {
      argument.kind = Argument::Kind::kLocal;
      argument.size = given.size;
    } else if (HandleIn(given) == nullptr) {
      argument.kind = Argument::Kind::kNull;
    } else {
      const absl::StatusOr<size_t> index =
          AddMemory(given, plan.objects[parameter.object], plan.output.elements[i]);
      if (!index.ok()) return index.status();
      argument.kind = Argument::Kind::kMemory;
      argument.memory = *index;
    }
  }
  if (bytes() > kMaxLaunchBytes) {
    return UnimplementedError(absl::StrCat("it takes more than ", kMaxLaunchBytes >> 20, " MiB"));
  }
  return TakeSource(program, device, recording_);
}

absl::StatusOr<size_t> Snapshot::AddMemory(const kernels::Argument& given,
                                           const kernels::Object& object,
                                           const kernels::Element& element) {
  const auto refuse = [&](const char* why) {
    return UnimplementedError(absl::StrCat("its argument ", object.name, " ", why));
  };
  const kernels::Storage& storage = given.storage;
  const bool is_svm = given.kind == kernels::Argument::Kind::kSvmPointer;
  if (storage.root == nullptr) return refuse("is memory of unknown extent");
  if (is_svm && (storage.before != 0 || (storage.flags & CL_MEM_SVM_ATOMICS) != 0)) {
    return refuse("points into the middle of an SVM block, or has SVM atomics");
  }
  Memory memory = {.name = object.name,
                   .size = storage.size,
                   .element = element,
                   .read = object.read,
                   .written = object.written};
  if (object.space == kernels::Space::kImage) {
    auto* handle = static_cast<cl_mem>(HandleIn(given));
    memory.image = DescribeImage(driver_, handle);
    if (memory.image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER) return refuse("is a buffer's image");
    const auto pixel = Ask<size_t>(driver_.clGetImageInfo, handle, CL_IMAGE_ELEMENT_SIZE);
    const auto [width, height, depth] = memory.image->Region();
    memory.size = width * height * depth * pixel;
    memory.element = PixelElement(*memory.image, pixel);
  }

  for (size_t i = 0; i < origins_.size(); ++i) {
    const kernels::Storage& other = origins_[i].storage;
    Memory& known = recording_.memories[i];
    if (origins_[i].handle == HandleIn(given)) {
      if (memory.written) {
        const bool clash = known.written && known.element != memory.element;
        known.element = clash ? kernels::Element{} : memory.element;
      }
      known.read |= memory.read;
      known.written |= memory.written;
      return i;
    }
    if (other.root == storage.root && other.offset < storage.offset + storage.size &&
        storage.offset < other.offset + other.size && (known.written || memory.written)) {
      return refuse("overlaps another");
    }
  }
  origins_.push_back({HandleIn(given), is_svm, storage});
  recording_.memories.push_back(std::move(memory));
  return origins_.size() - 1;
}

absl::Status Snapshot::Start(const kernels::Launch& launch) {
  // Room for all of it comes first: the driver must never be left writing to freed memory.
  reads_.reserve(origins_.size());
  for (const Memory& memory : recording_.memories) recording_.inputs.emplace_back(memory.size, 0);

  const absl::Span<const cl_event> waits = launch.wait_list;
  for (size_t i = 0; i < origins_.size(); ++i) {
    const Memory& memory = recording_.memories[i];
    char* to = recording_.inputs[i].data();
    cl_event read = nullptr;
    cl_int error = origins_[i].is_svm
                       ? driver_.clEnqueueSVMMemcpy(launch.queue, CL_FALSE, to, origins_[i].handle,
                                                    memory.size, waits.size(),
                                                    waits.empty() ? nullptr : waits.data(), &read)
                       : EnqueueRead(driver_, launch.queue, static_cast<cl_mem>(origins_[i].handle),
                                     memory, to, waits, &read);
    if (error == CL_INVALID_OPERATION && !origins_[i].is_svm) {
      error = ReadThroughCopy(launch, i, &read);
    }
    if (error != CL_SUCCESS) {
      return absl::UnavailableError(
          absl::StrCat("the driver refused to read ", memory.name, " with error ", error));
    }
    reads_.push_back({read, {driver_.clReleaseEvent}});
  }
  return absl::OkStatus();
}

// For memory that the host is not allowed to read.
cl_int Snapshot::ReadThroughCopy(const kernels::Launch& launch, size_t index, cl_event* event) {
  const Memory& memory = recording_.memories[index];
  auto* context = Ask<cl_context>(driver_.clGetCommandQueueInfo, launch.queue, CL_QUEUE_CONTEXT);
  cl_int error = CL_SUCCESS;
  const kernels::Owned<cl_mem> copy(
      driver_.clCreateBuffer(context, CL_MEM_READ_WRITE, memory.size, nullptr, &error),
      {driver_.clReleaseMemObject});
  if (!copy) return error;
  auto* from = static_cast<cl_mem>(origins_[index].handle);
  const cl_uint count = launch.wait_list.size();
  const cl_event* waits = count != 0 ? launch.wait_list.data() : nullptr;
  const size_t origin[3] = {};
  cl_event copied = nullptr;
  error = memory.image ? driver_.clEnqueueCopyImageToBuffer(launch.queue, from, copy.get(), origin,
                                                            memory.image->Region().data(), 0, count,
                                                            waits, &copied)
                       : driver_.clEnqueueCopyBuffer(launch.queue, from, copy.get(), 0, 0,
                                                     memory.size, count, waits, &copied);
  if (error != CL_SUCCESS) return error;
  const kernels::Owned<cl_event> release(copied, {driver_.clReleaseEvent});
  return EnqueueRead(driver_, launch.queue, copy.get(), {.size = memory.size},
                     recording_.inputs[index].data(), {copied}, event);
}

std::vector<cl_event> Snapshot::reads() const {
  std::vector<cl_event> events;
  events.reserve(reads_.size());
  for (const auto& read : reads_) events.push_back(read.get());
  return events;
}

void Snapshot::Clear() {
  recording_ = {};
  std::vector<kernels::Owned<cl_event>> released;
  const std::lock_guard lock(mutex_);
  released.swap(reads_);
}

bool Snapshot::HasArrived() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(reads_,
                             [&](auto& read) { return StatusOf(driver_, read) <= CL_COMPLETE; });
}

bool Snapshot::IsWhole() const {
  return std::ranges::all_of(reads_,
                             [&](auto& read) { return StatusOf(driver_, read) == CL_COMPLETE; });
}

uint64_t Snapshot::bytes() const {
  uint64_t total = 0;
  for (const Memory& memory : recording_.memories) total += memory.size;
  return total;
}

}  // namespace clsan::compare
