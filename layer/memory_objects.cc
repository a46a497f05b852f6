// Hooks for creating buffers, sub-buffers, images and pipes.
#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "layer/call.h"
#include "layer/hooks.h"
#include "layer/regions.h"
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
  ImageLayout& layout = out.image;
  layout.rows_are_layers = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  layout.pixel_size = ask(CL_IMAGE_ELEMENT_SIZE);
  if (Ask<cl_uint>(driver.clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS) > 1) return;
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

// The properties of a clCreate...WithProperties call. Null if there are none.
const cl_mem_properties* PropertiesOf(const Call& call) {
  if (!absl::StrContains(call.function().name, "WithProperties")) return nullptr;
  const auto* properties = call.argument<const cl_mem_properties*>(1);
  return properties != nullptr && properties[0] != 0 ? properties : nullptr;
}

bool ImportsExternalMemory(const cl_mem_properties* properties) {
  while (properties != nullptr && properties[0] != 0) {
    const cl_mem_properties key = *properties++;
    if (key == CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR ||
        key == CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR)
      return true;
    // A list of devices ends in a zero of its own. Any other property has one value.
    while (*properties++ != 0 && key == CL_DEVICE_HANDLE_LIST_KHR) {
    }
  }
  return false;
}

// An object shared with another API, or made with properties, may have contents from elsewhere.
void NoteOrigin(const Call& call, Memory& root) {
  constexpr cl_mem_flags kCoreFlags = kKernelAccess | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR |
                                      CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY |
                                      CL_MEM_HOST_NO_ACCESS;
  const cl_mem_properties* properties = PropertiesOf(call);
  root.is_external = ImportsExternalMemory(properties);
  root.lent = root.is_external || absl::StartsWith(call.function().name, "clCreateFrom");
  root.tracks_contents = !root.lent && properties == nullptr && (root.flags & ~kCoreFlags) == 0;
  if (root.tracks_contents && (root.flags & CL_MEM_COPY_HOST_PTR) == 0)
    root.unwritten.Reset(root.extent);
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
    // The planes of a planar image lie at places that no query tells.
    const bool is_plane = parent->type == MemoryType::kImage && parent->extent.size() != facts.size;
    if (parent->type == MemoryType::kOpaque || is_plane) memory.type = MemoryType::kOpaque;
  } else if (uses_host_ptr && facts.host_ptr != 0) {
    call.tracker().SetBacking(memory, addresses);
    call.layer().host.backings.Add(memory);
    call.layer().host.CheckBounds(call.site(), addresses, /*until_freed=*/true);
  }
  memory.extent = {origin, origin + facts.size};
  if (!parent) NoteOrigin(call, memory);
  // What is done through an object of unknown layout goes unseen.
  if (memory.type == MemoryType::kOpaque) {
    memory.Root().tracks_contents = false;
    memory.Root().unwritten.Reset({});
  }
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

// Only the new image tells the size of its pixels, so its source is measured after the copy.
void CreateImage(Call& call, const cl_image_desc& shape, Word host_ptr) {
  Object* parent = call.Use(Memory::kKind, shape.buffer);
  const Memory* image = Create(call, static_cast<Memory*>(parent), 0);
  if (image == nullptr || host_ptr == 0 || (image->flags & CL_MEM_COPY_HOST_PTR) == 0) return;
  size_t size[3] = {shape.image_width, 1, 1};
  switch (shape.image_type) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
      size[1] = shape.image_array_size;
      break;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
    case CL_MEM_OBJECT_IMAGE3D:
      size[2] =
          shape.image_type == CL_MEM_OBJECT_IMAGE3D ? shape.image_depth : shape.image_array_size;
      [[fallthrough]];
    case CL_MEM_OBJECT_IMAGE2D:
      size[1] = shape.image_height;
      break;
    default:
      break;
  }
  const Region source = PixelsOutside(image, size, shape.image_row_pitch, shape.image_slice_pitch);
  if (!source.empty())
    call.layer().host.CheckBounds(call.site(), source.Shifted(host_ptr).hull(),
                                  /*until_freed=*/false);
}

// `kShape` is the index of the description, which the host pointer follows.
template <int kShape>
void CreateDescribedImage(Call& call) {
  const auto* shape = call.argument<const cl_image_desc*>(kShape);
  CreateImage(call, shape != nullptr ? *shape : cl_image_desc{}, call.argument<Word>(kShape + 1));
}

void CreateImage2D(Call& call, cl_context, cl_mem_flags, const void*, size_t width, size_t height,
                   size_t row_pitch, Word host_ptr) {
  CreateImage(call, {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch}, host_ptr);
}

void CreateImage3D(Call& call, cl_context, cl_mem_flags, const void*, size_t width, size_t height,
                   size_t depth, size_t row_pitch, size_t slice_pitch, Word host_ptr) {
  CreateImage(call, {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch},
              host_ptr);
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
  Hook<CreateDescribedImage<3>>(Api::clCreateImage);
  Hook<CreateDescribedImage<4>>(Api::clCreateImageWithProperties);
  Hook<CreateImage2D>(Api::clCreateImage2D);
  Hook<CreateImage3D>(Api::clCreateImage3D);
  Hook<CreateSubBuffer>(Api::clCreateSubBuffer);
}

}  // namespace clsan
