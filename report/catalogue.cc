#include "report/catalogue.h"

#include <iterator>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "report/spelling.h"

namespace clsan {
namespace {

constexpr RuleInfo kRules[] = {
    {Rule::kCommandRace, "command-race", "Ordering",
     "Unordered commands share bytes, and one writes them",
     "Commands are ordered only by an in-order queue, a wait list, a barrier, or the host waiting "
     "between them. Without one of these they may run in either order, or at once.",
     "clEnqueueNDRangeKernel(queue_a, writes_buffer, ...);\n"
     "clEnqueueReadBuffer(queue_b, buffer, ...);  // may run first",
     "Put the first command's event in the second one's wait list, or use one in-order queue."},
    {Rule::kSubBufferAlias, "sub-buffer-alias", "Ordering",
     "Two views of one allocation are used at once, and one is written",
     "A buffer and its sub-buffer, overlapping sub-buffers, or a buffer and its image are used by "
     "unordered commands or in one launch. For a parent it does not help that the bytes differ: a "
     "driver may copy the whole parent back over the sub-buffer's results.",
     "launch(queue_0, parent);      // writes the first half\n"
     "launch(queue_1, upper_half);  // a sub-buffer of parent",
     "Give every user a disjoint sub-buffer of its own, or order the commands."},
    {Rule::kMultiDeviceWrite, "multi-device-write", "Ordering",
     "Devices use one memory object unordered, and one writes it",
     "Each device may hold its own copy of the whole object, so writes are lost even at different "
     "bytes. Between queues of one device this is a note.",
     "launch(queue_of_gpu_0, buffer, /*offset=*/0);\nlaunch(queue_of_gpu_1, buffer, "
     "/*offset=*/half);",
     "Give each device a disjoint sub-buffer, or order the commands with events."},
    {Rule::kMissingFlush, "missing-flush", "Ordering",
     "A wait depends on a queue that was never flushed",
     "A driver may hold commands back until their queue is flushed. Waiting on one queue does not "
     "flush another whose events it depends on, so the wait may never end.",
     "clEnqueueNDRangeKernel(queue_a, ..., &done);\n"
     "clEnqueueReadBuffer(queue_b, buffer, CL_TRUE, ..., 1, &done, NULL);",
     "Call clFlush on the producing queue before waiting."},
    {Rule::kDeadlock, "deadlock", "Ordering", "A wait is blocked by a user event that nobody sets",
     "The host waits for a command that depends on a user event whose status has not been set. "
     "Blocking inside a callback may hang too, and is a warning.",
     "clEnqueueReadBuffer(queue, buffer, CL_TRUE, ..., 1, &gate, NULL);\n"
     "clSetUserEventStatus(gate, CL_COMPLETE);  // never reached",
     "Set the user event before the wait or from another thread, or make the call non-blocking."},
    {Rule::kMapOverlap, "map-overlap", "Maps", "Live mappings overlap, and one is for writing",
     "Two mappings of the same bytes are open at once, or the driver returned one host address for "
     "different storage. In the second case the driver is at fault, and the finding says so.",
     "a = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 1024, ...);\n"
     "b = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 512, 1024, ...);",
     "Unmap the first region before mapping the second, or map one region that covers both."},
    {Rule::kMappedInUse, "mapped-in-use", "Maps", "A command uses an object that is mapped",
     "While any part of an object is mapped for writing, no command may use it, its parent or its "
     "sub-buffers; while it is mapped for reading, none may write them. A mapping lasts until its "
     "unmap command has completed.",
     "p = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, ...);\n"
     "launch(queue, buffer);  // still mapped",
     "Unmap first. If the command is on another queue, make it wait for the unmap's event."},
    {Rule::kBadUnmap, "bad-unmap", "Maps", "An unmap matches no open mapping",
     "The pointer was not returned by a map of this object, or has been unmapped already.",
     "p = clEnqueueMapBuffer(queue, buffer, ...);\n"
     "clEnqueueUnmapMemObject(queue, buffer, p + 16, ...);",
     "Unmap exactly the pointer that the map returned, once, on the same object."},
    {Rule::kMapLeak, "map-leak", "Maps", "A mapping is never closed",
     "The object was released, or the program ended, with a region still mapped. What was written "
     "through the pointer may never reach the device.",
     "p = clEnqueueMapBuffer(queue, buffer, ...);\nif (p[0] == 0) return;  // skips the unmap",
     "Call clEnqueueUnmapMemObject on every path."},
    {Rule::kMapAccess, "map-access", "Maps", "A mapped pointer is used beyond what the map allows",
     "The host wrote through a CL_MAP_READ mapping, or touched bytes outside the mapped region. "
     "This works only where the driver happens to hand out the buffer's own memory.",
     "p = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, ...);\nmemset(p, 0, size);",
     "Map with CL_MAP_WRITE, and map every byte that is used."},
    {Rule::kUseAfterUnmap, "use-after-unmap", "Maps", "A mapped pointer is used after its unmap",
     "The pointer is invalid from the moment the unmap is enqueued.",
     "clEnqueueUnmapMemObject(queue, buffer, p, ...);\nprintf(\"%f\", p[0]);",
     "Copy the data out before unmapping, or unmap later."},
    {Rule::kUnsyncedHostRead, "unsynced-host-read", "Host memory",
     "The host reads memory that the device may still be writing",
     "The memory belongs to a non-blocking read or map that the host has not waited for, or is "
     "unmapped CL_MEM_USE_HOST_PTR or coarse SVM memory that the device has written. A queue "
     "barrier or a flush does not make the host wait.",
     "clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size, output, ...);\ncheck(output[0]);",
     "Wait for the command's event or call clFinish first. Map memory that backs an object."},
    {Rule::kUnsyncedHostWrite, "unsynced-host-write", "Host memory",
     "The host writes memory that the device may still be using",
     "The memory belongs to an unfinished transfer or map, or is unmapped CL_MEM_USE_HOST_PTR or "
     "coarse SVM memory that the device has used.",
     "clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, input, ...);\ninput[0] = next;",
     "Wait for the command before reusing the memory. Map memory that backs an object."},
    {Rule::kHostPtrFreed, "host-ptr-freed", "Host memory",
     "Host memory is freed while the device needs it",
     "The memory belongs to an unfinished transfer or to a live CL_MEM_USE_HOST_PTR object.",
     "clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, temporary, ...);\nfree(temporary);",
     "Wait for the transfer first. Free an object's memory in its destructor callback."},
    {Rule::kHostPtrBounds, "host-ptr-bounds", "Host memory",
     "Host memory is shorter than the call says",
     "The driver will read or write past the end of the host allocation or SVM block.",
     "float* output = malloc(count);\n"
     "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(float), output, ...);",
     "Allocate as many bytes as the call transfers."},
    {Rule::kHostPtrAlias, "host-ptr-alias", "Host memory", "One host range backs two objects",
     "Commands on CL_MEM_USE_HOST_PTR objects made from overlapping host memory are undefined: a "
     "device may cache each one separately.",
     "a = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, data, NULL);\n"
     "b = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, data, NULL);",
     "Use one buffer, with sub-buffers for its parts, or CL_MEM_COPY_HOST_PTR."},
    {Rule::kUseAfterRelease, "use-after-release", "Objects",
     "A released handle or a freed SVM block is used",
     "The program holds no reference to the object any more. A kernel does not keep its arguments "
     "alive. An object shared with OpenGL or another API may be used only between its acquire and "
     "its release.",
     "clSetKernelArg(kernel, 0, sizeof buffer, &buffer);\nclReleaseMemObject(buffer);\n"
     "clEnqueueNDRangeKernel(queue, kernel, ...);",
     "Release after the last use has been enqueued, or retain the object for each owner."},
    {Rule::kObjectLeak, "object-leak", "Objects", "An object is never released",
     "References were still held when the program ended. Leaks are grouped by the place that made "
     "the objects.",
     "for (...) clEnqueueNDRangeKernel(queue, kernel, ..., &event);  // a new event each time",
     "Release each object once for its creation and once for each retain."},
    {Rule::kKernelArgRace, "kernel-arg-race", "Objects", "Threads mix one kernel's arguments",
     "A kernel object has one set of arguments, so a launch may get those of another thread.",
     "// In each of two threads:\nclSetKernelArg(kernel, 0, sizeof mine, &mine);\n"
     "clEnqueueNDRangeKernel(queue, kernel, ...);",
     "Create a kernel for each thread, or hold a lock from the first argument to the launch."},
    {Rule::kAccessFlags, "access-flags", "Objects", "A kernel ignores a buffer's access flags",
     "It writes a CL_MEM_READ_ONLY object or reads a CL_MEM_WRITE_ONLY one. The flags bind kernels "
     "only, not transfers or maps.",
     "in = clCreateBuffer(context, CL_MEM_READ_ONLY, ...);\n"
     "swap(in, out);  // the next launch writes it",
     "Create the buffer with CL_MEM_READ_WRITE."},
    {Rule::kApiError, "api-error", "Objects", "An OpenCL call failed",
     "The driver returned an error. Queries that programs use to probe for features are notes.",
     "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size + 1, ...);  // CL_INVALID_VALUE",
     "Correct the argument that the finding names, and check the return code."},
    {Rule::kUninitRead, "uninit-read", "Objects", "Buffer bytes that nothing wrote are consumed",
     "A new buffer holds arbitrary data, though often zeros. It is an error when a kernel loads "
     "such bytes, a warning when nothing in a read-back was written, and a note when only part "
     "was.",
     "y[i] = alpha * x[i] + beta * y[i];  // y is new, and 0 * NaN is NaN",
     "Fill or write the buffer first."},
    {Rule::kKernelBounds, "kernel-bounds", "Kernels", "A kernel accesses memory out of bounds",
     "The access lies outside its buffer, sub-buffer, image, or local, constant or private array.",
     "out[get_global_id(0)] = 0;  // the range was rounded up to the group size",
     "Guard the access with the real element count, or allocate for the padded range."},
    {Rule::kKernelRace, "kernel-race", "Kernels", "Work-items conflict in local or global memory",
     "Two work-items touch one location, one writes it, and no barrier or atomic orders them. "
     "Nothing orders different work-groups. When all store the same value it is a note.",
     "tile[id] = in[i];\nout[i] = tile[id + 1];  // no barrier between",
     "Add a barrier within a group; use atomics or a second launch across groups."},
    {Rule::kBarrierFence, "barrier-fence", "Kernels", "A barrier fences the wrong address space",
     "A barrier separates two conflicting accesses, but orders only the memory its flags name.",
     "sum = grid[i - 1] + grid[i + 1];\nbarrier(CLK_LOCAL_MEM_FENCE);  // grid is __global\n"
     "grid[i] = sum;",
     "Add CLK_GLOBAL_MEM_FENCE or CLK_LOCAL_MEM_FENCE, as the finding says."},
    {Rule::kBarrierDivergence, "barrier-divergence", "Kernels",
     "Not all work-items of a group reach a barrier",
     "If one work-item reaches a barrier, all in its group must, in the same iteration.",
     "if (get_global_id(0) >= count) return;\nbarrier(CLK_LOCAL_MEM_FENCE);",
     "Guard the work, and keep the barrier outside the condition."},
    {Rule::kKernelUninit, "kernel-uninit", "Kernels",
     "Local or private memory is read before it is written",
     "Neither starts as zero, and local memory often holds an earlier group's data.",
     "__local int total;\natomic_add(&total, in[i]);",
     "Initialise it first; for local memory, with a barrier before others use it."},
    {Rule::kAsyncCopy, "async-copy", "Kernels", "An asynchronous copy is not waited for",
     "Its memory is used, or the kernel ends, before wait_group_events.",
     "event_t copied = async_work_group_copy(tile, in, 64, 0);\nout[i] = tile[id];",
     "Call wait_group_events in every work-item before using the data."},
    {Rule::kNondeterministicKernel, "nondeterministic-kernel", "Driver",
     "A hazard-free launch gives differing results on one device",
     "The launch was repeated from the same inputs and clsan found no hazard in it, which points "
     "to the driver or the hardware.",
     "dst[i] = src[map[i]];  // correct, yet wrong now and then on one card",
     "Try another device or driver version, and send the reproducer to the vendor."},
    {Rule::kDeviceMismatch, "device-mismatch", "Driver",
     "A hazard-free launch gives different results on two devices",
     "The launch was rerun on the reference device from the same inputs and clsan found no hazard "
     "in it, which points to one device's compiler.",
     "out[i] = long_expression(in, i);  // correct, yet different on one GPU",
     "Try building with -cl-opt-disable, and send the reproducer to the vendor."},
};

}  // namespace

absl::Span<const RuleInfo> AllRules() { return kRules; }

const RuleInfo& Describe(Rule rule) { return AllRules().at(static_cast<size_t>(rule)); }

absl::StatusOr<Rule> FindRule(absl::string_view name) {
  for (const RuleInfo& info : kRules) {
    if (absl::EqualsIgnoreCase(info.name, name)) return info.rule;
  }
  std::vector<std::string> names;
  for (const RuleInfo& info : kRules) names.emplace_back(info.name);
  return UnknownName("rule", name, names);
}

absl::string_view SeverityName(Severity severity) {
  constexpr absl::string_view kNames[] = {"note", "warning", "error"};
  return kNames[static_cast<size_t>(severity)];
}

}  // namespace clsan
