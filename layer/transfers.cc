// Hooks for reads, writes, copies, fills and migrations.
#include "layer/enqueue.h"
#include "layer/hooks.h"
#include "layer/regions.h"

namespace clsan {
namespace {

using Triple = const size_t*;

constexpr Mode Opposite(Mode mode) { return mode == kRead ? kWrite : kRead; }

// `kMode` is what the command does to the memory object.
template <Mode kMode>
void TransferBuffer(Call& call, cl_command_queue, cl_mem, cl_bool blocking, size_t offset,
                    size_t size) {
  Enqueue enqueue(call);
  enqueue.Blocks(blocking);
  enqueue.Add(kMode, enqueue.memory(1), Region::Run(offset, size));
  enqueue.AddPointer(Opposite(kMode), 5, Region::Run(0, size));
  enqueue.Run();
}

template <Mode kMode>
void TransferRect(Call& call, cl_command_queue, cl_mem, cl_bool blocking, Triple buffer_origin,
                  Triple host_origin, Triple size, size_t buffer_row_pitch,
                  size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch) {
  Enqueue enqueue(call);
  enqueue.Blocks(blocking);
  enqueue.Add(kMode, enqueue.memory(1),
              RectRegion(buffer_origin, size, buffer_row_pitch, buffer_slice_pitch));
  enqueue.AddPointer(Opposite(kMode), 10,
                     RectRegion(host_origin, size, host_row_pitch, host_slice_pitch));
  enqueue.Run();
}

template <Mode kMode>
void TransferImage(Call& call, cl_command_queue, cl_mem, cl_bool blocking, Triple origin,
                   Triple size, size_t row_pitch, size_t slice_pitch) {
  Enqueue enqueue(call);
  Memory* image = enqueue.memory(1);
  enqueue.Blocks(blocking);
  enqueue.Add(kMode, image, ImageRegion(image, origin, size));
  enqueue.AddPointer(Opposite(kMode), 7, PixelsOutside(image, size, row_pitch, slice_pitch));
  enqueue.Run();
}

// For the copies, which have their source and destination in arguments 1 and 2.
void Copy(Call& call, const Region& source, const Region& destination) {
  Enqueue enqueue(call);
  enqueue.Add(kRead, enqueue.memory(1), source);
  enqueue.Add(kWrite, enqueue.memory(2), destination);
  enqueue.Run();
}

void CopyBuffer(Call& call, cl_command_queue, cl_mem, cl_mem, size_t from, size_t to, size_t size) {
  Copy(call, Region::Run(from, size), Region::Run(to, size));
}

void CopyRect(Call& call, cl_command_queue, cl_mem, cl_mem, Triple from, Triple to, Triple size,
              size_t from_row_pitch, size_t from_slice_pitch, size_t to_row_pitch,
              size_t to_slice_pitch) {
  Copy(call, RectRegion(from, size, from_row_pitch, from_slice_pitch),
       RectRegion(to, size, to_row_pitch, to_slice_pitch));
}

void CopyImage(Call& call, cl_command_queue, cl_mem, cl_mem, Triple from, Triple to, Triple size) {
  Copy(call, ImageRegion(call.object<Memory>(1), from, size),
       ImageRegion(call.object<Memory>(2), to, size));
}

void CopyImageToBuffer(Call& call, cl_command_queue, cl_mem, cl_mem, Triple from, Triple size,
                       size_t to) {
  const Memory* image = call.object<Memory>(1);
  // Of an image that was made out of sight, it is not known how many bytes arrive.
  if (Memory* buffer = call.object<Memory>(2); buffer != nullptr && image == nullptr)
    buffer->Root().unwritten.Reset({});
  Copy(call, ImageRegion(image, from, size),
       Region::Run(to, PixelsOutside(image, size, 0, 0).hull().size()));
}

void CopyBufferToImage(Call& call, cl_command_queue, cl_mem, cl_mem, size_t from, Triple to,
                       Triple size) {
  const Memory* image = call.object<Memory>(2);
  Copy(call, Region::Run(from, PixelsOutside(image, size, 0, 0).hull().size()),
       ImageRegion(image, to, size));
}

void Fill(Call& call, const Region& region) {
  Enqueue enqueue(call);
  enqueue.Add(kWrite, enqueue.memory(1), region);
  enqueue.Run();
}

void FillBuffer(Call& call, cl_command_queue, cl_mem, const void*, size_t, size_t offset,
                size_t size) {
  Fill(call, Region::Run(offset, size));
}

void FillImage(Call& call, cl_command_queue, cl_mem, const void*, Triple origin, Triple size) {
  Fill(call, ImageRegion(call.object<Memory>(1), origin, size));
}

void Migrate(Call& call, cl_command_queue, cl_uint count, const cl_mem* handles,
             cl_mem_migration_flags flags) {
  const bool discards = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0;
  Enqueue enqueue(call);
  enqueue.AddListed(discards ? kWrite : kRead, Basis::kExact, count, handles);
  if (!enqueue.Run() || !discards) return;
  for (const Access& access : enqueue.description().accesses) {
    // Only where every later write will be seen.
    Memory& memory = *access.memory;
    if (memory.tracks_contents && memory.alive()) memory.unwritten.Reset(memory.extent);
  }
}

}  // namespace

void HookTransfers() {
  Hook<TransferBuffer<kRead>>(Api::clEnqueueReadBuffer);
  Hook<TransferBuffer<kWrite>>(Api::clEnqueueWriteBuffer);
  Hook<TransferRect<kRead>>(Api::clEnqueueReadBufferRect);
  Hook<TransferRect<kWrite>>(Api::clEnqueueWriteBufferRect);
  Hook<TransferImage<kRead>>(Api::clEnqueueReadImage);
  Hook<TransferImage<kWrite>>(Api::clEnqueueWriteImage);
  Hook<CopyBuffer>(Api::clEnqueueCopyBuffer);
  Hook<CopyRect>(Api::clEnqueueCopyBufferRect);
  Hook<CopyImage>(Api::clEnqueueCopyImage);
  Hook<CopyImageToBuffer>(Api::clEnqueueCopyImageToBuffer);
  Hook<CopyBufferToImage>(Api::clEnqueueCopyBufferToImage);
  Hook<FillBuffer>(Api::clEnqueueFillBuffer);
  Hook<FillImage>(Api::clEnqueueFillImage);
  Hook<Migrate>(Api::clEnqueueMigrateMemObjects);
}

}  // namespace clsan
