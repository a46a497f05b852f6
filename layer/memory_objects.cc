// Hooks for creating buffers, sub-buffers, images and pipes.
#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "layer/call.h"
#include "layer/hooks.h"
#include "rules/wording.h"

namespace clsan {
namespace {

constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

// What the driver says of a new memory object, whichever call made it.
struct Inspection {
  MemoryType type = MemoryType::kOpaque;
  cl_mem_flags flags = 0;
  uint64_t size = 0;
  uint64_t host_ptr = 0;
  ImageLayout image;
};

void InspectImage(const cl_icd_dispatch& driver, cl_mem image, cl_mem_object_type type,
                  Inspection& out) {
  const auto ask = [&](cl_image_info key) {
    return Ask<size_t>(driver.clGetImageInfo, image, key);
  };
  if (Ask<cl_uint>(driver.clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS) > 1) return;
  ImageLayout& layout = out.image;
  layout.rows_are_layers = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  layout.pixel_size = ask(CL_IMAGE_ELEMENT_SIZE);
  const uint64_t row_size = ask(CL_IMAGE_WIDTH) * layout.pixel_size;
  const size_t layers = ask(CL_IMAGE_ARRAY_SIZE);
  const uint64_t rows = std::max<size_t>(layout.rows_are_layers ? layers : ask(CL_IMAGE_HEIGHT), 1);
  const uint64_t slices =
      layout.rows_are_layers ? 1 : std::max({ask(CL_IMAGE_DEPTH), layers, size_t{1}});
  layout.row_pitch =
      std::max(row_size, ask(layout.rows_are_layers ? CL_IMAGE_SLICE_PITCH : CL_IMAGE_ROW_PITCH));
  layout.slice_pitch = std::max(rows * layout.row_pitch, ask(CL_IMAGE_SLICE_PITCH));
  out.size = Region::Rect({}, {row_size, rows, slices}, layout.row_pitch, layout.slice_pitch)
                 .hull()
                 .size();
  if (out.size > 0) out.type = MemoryType::kImage;
}

Inspection Inspect(const cl_icd_dispatch& driver, cl_mem handle) {
  Inspection out{.flags = Ask<cl_mem_flags>(driver.clGetMemObjectInfo, handle, CL_MEM_FLAGS),
                 .host_ptr = Ask<uint64_t>(driver.clGetMemObjectInfo, handle, CL_MEM_HOST_PTR)};
  const auto type = Ask<cl_mem_object_type>(driver.clGetMemObjectInfo, handle, CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_BUFFER) {
    out.size = Ask<size_t>(driver.clGetMemObjectInfo, handle, CL_MEM_SIZE);
    if (out.size > 0) out.type = MemoryType::kBuffer;
  } else if (type != CL_MEM_OBJECT_PIPE) {
    InspectImage(driver, handle, type, out);
  }
  return out;
}

// An object shared with another API, or made with properties, may have contents from elsewhere.
bool StartsEmpty(const Call& call, cl_mem_flags flags) {
  constexpr cl_mem_flags kCoreFlags = kKernelAccess | CL_MEM_ALLOC_HOST_PTR |
                                      CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY |
                                      CL_MEM_HOST_NO_ACCESS;
  const absl::string_view name = call.function().name;
  if (absl::StrContains(name, "WithProperties")) {
    const auto* properties = call.argument<const cl_mem_properties*>(1);
    if (properties != nullptr && properties[0] != 0) return false;
  }
  return (flags & ~kCoreFlags) == 0 && !absl::StartsWith(name, "clCreateFrom");
}

// Forwards the call and registers its result, which lies at `origin` in `parent` if there is one.
Memory* Create(Call& call, Ref<Memory> parent, uint64_t origin) {
  const Ref<Object> owner = parent ? parent.get() : call.object(0);
  if (parent) call.layer().host.backings.Yield(parent->Root(), call.site().stack);
  if (!call.Forward()) return nullptr;
  auto* handle = call.result<cl_mem>();
  const Inspection facts = call.Unlocked([&] { return Inspect(call.driver(), handle); });

  const bool uses_host_ptr = !parent && (facts.flags & CL_MEM_USE_HOST_PTR) != 0 && facts.size > 0;
  const Range addresses = {facts.host_ptr, facts.host_ptr + facts.size};
  if (Memory* block = uses_host_ptr ? call.tracker().FindBacked(addresses) : nullptr;
      block != nullptr && block->IsSvm()) {
    parent = block;
    origin = addresses.begin - block->backing.begin;
  }

  Memory& memory = call.tracker().objects().Add<Memory>(Memory::kKind, handle, call.site(),
                                                        parent ? parent.get() : owner.get());
  memory.type = facts.type;
  memory.flags = facts.flags;
  memory.image = facts.image;
  if (parent) {
    origin += parent->extent.begin;
    memory.root = &parent->Root();
    if ((memory.flags & kKernelAccess) == 0) memory.flags |= parent->flags & kKernelAccess;
    if (parent->type == MemoryType::kOpaque) memory.type = MemoryType::kOpaque;
  } else if (uses_host_ptr && facts.host_ptr != 0) {
    call.tracker().SetBacking(memory, addresses);
    call.layer().host.backings.Add(memory);
    call.layer().host.CheckBounds(call.site(), addresses, /*until_freed=*/true);
  }
  memory.extent = {origin, origin + facts.size};
  if (!parent && StartsEmpty(call, facts.flags)) memory.unwritten.Reset(memory.extent);
  // What is done through an object of unknown layout goes unseen.
  if (memory.type == MemoryType::kOpaque) memory.Root().unwritten.Reset({});
  return &memory;
}

void CreateRoot(Call& call) { Create(call, nullptr, 0); }

// `kFlags` is the index of the flags, which the size and the host pointer follow.
template <int kFlags>
void CreateBuffer(Call& call) {
  const Range source =
      Region::Run(call.argument<Word>(kFlags + 2), call.argument<size_t>(kFlags + 1)).hull();
  if ((call.argument<cl_mem_flags>(kFlags) & CL_MEM_COPY_HOST_PTR) != 0 && source.begin != 0 &&
      !source.empty()) {
    call.layer().host.CheckBounds(call.site(), source, /*until_freed=*/false);
  }
  CreateRoot(call);
}

// Deletion proves that the object's commands are over, and that its host memory may be freed.
void SetDestructorCallback(Call& call, cl_mem, void (*function)(cl_mem, void*), void* user_data) {
  struct Callback {
    void (*function)(cl_mem, void*);
    void* user_data;
    Ref<Memory> memory;
  };
  Memory* memory = call.object<Memory>(0);
  if (memory == nullptr || memory->backing.empty() || function == nullptr) return;
  auto* state = new Callback{function, user_data, memory};
  call.Replace(
      1, +[](cl_mem handle, Callback* callback) {
        std::unique_lock lock(Layer::Get().mutex);
        const auto [function, user_data] = std::pair(callback->function, callback->user_data);
        callback->memory->last_use = {};
        delete callback;
        lock.unlock();
        function(handle, user_data);
      });
  call.Replace(2, state);
  if (!call.Forward()) delete state;
}

void CreateImageFrom(Call& call, const cl_image_desc* description) {
  Object* parent = description != nullptr ? call.Use(Memory::kKind, description->buffer) : nullptr;
  Create(call, static_cast<Memory*>(parent), 0);
}

void CreateImage(Call& call) { CreateImageFrom(call, call.argument<const cl_image_desc*>(3)); }

void CreateImageWithProperties(Call& call) {
  CreateImageFrom(call, call.argument<const cl_image_desc*>(4));
}

void BlameSubBuffer(Call& call, const Memory& parent, cl_mem_flags flags, cl_buffer_region region) {
  using absl::StrCat;
  const cl_mem_flags restriction = parent.flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
  if (parent.type != MemoryType::kBuffer) {
    call.Blame(StrCat("buffer: ", Name(parent), " is not a plain buffer"));
  } else if (call.error() == CL_MISALIGNED_SUB_BUFFER_OFFSET) {
    call.Blame(
        StrCat("origin ", region.origin, " is not a multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN"));
  } else if (restriction != 0 && (flags & kKernelAccess & ~restriction) != 0) {
    call.Blame(StrCat("flags ask for more access than ", Introduce(parent), " has, which is ",
                      restriction == CL_MEM_READ_ONLY ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY",
                      "; pass 0 to inherit"));
  } else if (region.origin > parent.extent.size() ||
             region.size > parent.extent.size() - region.origin) {
    call.Blame(StrCat("origin ", region.origin, " and size ", region.size, " reach past the ",
                      parent.extent.size(), " bytes of ", Introduce(parent)));
  }
}

void CreateSubBuffer(Call& call, cl_mem, cl_mem_flags flags, cl_buffer_create_type type,
                     const cl_buffer_region* region) {
  const Ref<Memory> parent = call.object<Memory>(0);
  const bool understood = parent && region != nullptr && type == CL_BUFFER_CREATE_TYPE_REGION;
  Memory* memory = Create(call, understood ? parent : nullptr, understood ? region->origin : 0);
  if (memory == nullptr) {
    if (understood) BlameSubBuffer(call, *parent, flags, *region);
  } else if (memory->type == MemoryType::kBuffer) {
    memory->type = understood ? MemoryType::kSubBuffer : MemoryType::kOpaque;
  }
}

}  // namespace

void HookMemory() {
  for (int api = 0; api < static_cast<int>(Api::kCount); ++api) {
    Function& function = FunctionOf(static_cast<Api>(api));
    if (function.result == Type::kMemory) function.hook = CreateRoot;
  }
  Hook<CreateBuffer<1>>(Api::clCreateBuffer);
  Hook<CreateBuffer<2>>(Api::clCreateBufferWithProperties);
  Hook<SetDestructorCallback>(Api::clSetMemObjectDestructorCallback);
  Hook<CreateImage>(Api::clCreateImage);
  Hook<CreateImageWithProperties>(Api::clCreateImageWithProperties);
  Hook<CreateSubBuffer>(Api::clCreateSubBuffer);
}

}  // namespace clsan
