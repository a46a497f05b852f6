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

void UseWhole(Call& call, Enqueue&& enqueue, Mode mode, Basis basis, cl_uint count,
              const cl_mem* handles) {
  for (cl_mem handle : absl::MakeSpan(handles, handles == nullptr ? 0 : count)) {
    if (Object* memory = call.Use(Memory::kKind, handle)) {
      enqueue.AddWhole(mode, static_cast<Memory&>(*memory), basis);
    }
  }
  enqueue.Run();
}

void Migrate(Call& call, cl_command_queue, cl_uint count, const cl_mem* handles,
             cl_mem_migration_flags flags) {
  const bool discards = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0;
  UseWhole(call, Enqueue(call), discards ? kWrite : kRead, Basis::kExact, count, handles);
}

// Another API may write a shared object at any time between its release and its next acquire.
void AcquireOrRelease(Call& call, cl_command_queue, cl_uint count, const cl_mem* handles) {
  UseWhole(call, Enqueue(call), kWrite, Basis::kGuess, count, handles);
}

void NativeKernel(Call& call, cl_command_queue, void*, void*, size_t, cl_uint count,
                  const cl_mem* handles) {
  Enqueue enqueue(call);
  enqueue.AddAnyHostMemory();
  UseWhole(call, std::move(enqueue), kWrite, Basis::kGuess, count, handles);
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
  Hook<NativeKernel>(Api::clEnqueueNativeKernel);
  Hook<AcquireOrRelease>(Api::clEnqueueAcquireGLObjects, Api::clEnqueueReleaseGLObjects,
                         Api::clEnqueueAcquireEGLObjectsKHR, Api::clEnqueueReleaseEGLObjectsKHR);
}

}  // namespace clsan
