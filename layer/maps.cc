// Hooks for mapping and unmapping buffers, images and SVM.
#include "layer/enqueue.h"
#include "layer/hooks.h"
#include "layer/regions.h"
#include "layer/svm.h"

namespace clsan {
namespace {

// Enqueues a map of `region` of `memory`. `addresses` says where it came to lie on the host.
void Map(Call& call, const Ref<Memory>& memory, const Region& region, cl_bool blocking,
         cl_map_flags flags, absl::FunctionRef<Region()> addresses) {
  Enqueue enqueue(call);
  enqueue.Blocks(blocking);
  const bool tracked = memory && memory->type != MemoryType::kOpaque;
  Ref<Mapping>& mapping = enqueue.description().opens;
  if (const Region located = tracked ? enqueue.Locate(*memory, region) : Region();
      !located.empty()) {
    mapping = Ref<Mapping>::Make();
    mapping->memory = memory;
    mapping->region = located;
    mapping->readable = (flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0;
    mapping->writable = flags != CL_MAP_READ;  // Drivers take no flags to mean both.
  }
  if (!enqueue.Run()) return;
  const Region host = mapping && mapping->map ? addresses() : Region();
  if (!host.empty() && memory->alive()) {
    const uint64_t pointer = enqueue.Mapped(host);
    call.tracker().SetMapped(*mapping, host, pointer);
    if (pointer != host.hull().begin) call.ReplaceResult(FromWord<void*>(pointer));
  } else if (tracked) {
    // Its unmap will match nothing, so nothing more can be said about the object.
    memory->type = MemoryType::kOpaque;
    memory->Root().unwritten.Reset({});
    if (mapping) mapping->unmap = mapping->map;
  }
}

void Unmap(Call& call, const Ref<Memory>& memory, Word pointer) {
  Enqueue enqueue(call);
  Description& description = enqueue.description();
  if (memory && memory->type != MemoryType::kOpaque && description.queue != nullptr) {
    description.closes = call.tracker().FindMapping(description, *memory, pointer);
    if (!description.closes) call.MarkExplained();
  }
  enqueue.Run();
}

void MapBuffer(Call& call, cl_command_queue, cl_mem, cl_bool blocking, cl_map_flags flags,
               size_t offset, size_t size) {
  Map(call, call.object<Memory>(1), Region::Run(offset, size), blocking, flags,
      [&] { return Region::Run(call.result<Word>(), size); });
}

void MapImage(Call& call, cl_command_queue, cl_mem, cl_bool blocking, cl_map_flags flags,
              const size_t* origin, const size_t* size, const size_t* row_pitch,
              const size_t* slice_pitch) {
  const Ref<Memory> image = call.object<Memory>(1);
  Map(call, image, ImageRegion(image.get(), origin, size), blocking, flags, [&] {
    if (row_pitch == nullptr) return Region();
    const bool has_slices = slice_pitch != nullptr && (size[2] > 1 || image->image.rows_are_layers);
    return PixelsOutside(image.get(), size, *row_pitch, has_slices ? *slice_pitch : 0)
        .Shifted(call.result<Word>());
  });
}

void UnmapObject(Call& call, cl_command_queue, cl_mem, Word pointer) {
  Unmap(call, call.object<Memory>(1), pointer);
}

void MapSvm(Call& call, cl_command_queue, cl_bool blocking, cl_map_flags flags, Word pointer,
            size_t size) {
  Memory* block = UseSvm(call, pointer);
  const Region region =
      block != nullptr ? Region::Run(pointer - block->backing.begin, size) : Region();
  Map(call, block, region, blocking, flags, [&] { return Region::Run(pointer, size); });
}

void UnmapSvm(Call& call, cl_command_queue, Word pointer) {
  Unmap(call, UseSvm(call, pointer), pointer);
}

}  // namespace

void HookMaps() {
  Hook<MapBuffer>(Api::clEnqueueMapBuffer);
  Hook<MapImage>(Api::clEnqueueMapImage);
  Hook<UnmapObject>(Api::clEnqueueUnmapMemObject);
  Hook<MapSvm>(Api::clEnqueueSVMMap);
  Hook<UnmapSvm>(Api::clEnqueueSVMUnmap);
}

}  // namespace clsan
