// Hooks for acquiring and releasing objects that another API shares.
#include "layer/enqueue.h"
#include "layer/hooks.h"

namespace clsan {
namespace {

// The other API may write the object at any time between its release and its next acquire.
template <bool kReleases>
void HandOver(Call& call, cl_command_queue, cl_uint count, const cl_mem* handles) {
  Enqueue enqueue(call);
  enqueue.AddListed(kWrite, Basis::kGuess, count, handles);
  for (const Access& access : enqueue.description().accesses) access.memory->Root().lent = false;
  if (!enqueue.Run() || !kReleases) return;
  for (const Access& access : enqueue.description().accesses) {
    access.memory->Root().lent = true;
    access.memory->Root().handed_back = call.site();
  }
}

}  // namespace

void HookSharing() {
  Hook<HandOver<false>>(Api::clEnqueueAcquireGLObjects, Api::clEnqueueAcquireEGLObjectsKHR);
  Hook<HandOver<true>>(Api::clEnqueueReleaseGLObjects, Api::clEnqueueReleaseEGLObjectsKHR);
}

}  // namespace clsan
