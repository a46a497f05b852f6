#include "layer/comparisons.h"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "compare/docket.h"
#include "layer/hooks.h"
#include "layer/kernel_checks.h"
#include "layer/process_exit.h"
#include "layer/programs.h"
#include "layer/threads.h"

namespace clsan {
namespace {

using compare::Docket;
using std::chrono::seconds;

// How long one launch's reruns may keep the program waiting.
constexpr seconds kPatience(30);
constexpr seconds kPatienceAtExit(600);

std::atomic<Docket*> started = nullptr;
pid_t owner = 0;  // A forked child does not have the docket's thread.

void Settle(seconds patience) {
  Docket* docket = started;
  if (docket == nullptr || getpid() != owner) return;
  if (patience.count() > 0) KernelServices().results.Collect(seconds(5));
  docket->Settle(patience);
}

// Null if there is no thread for it. Needs the lock.
Docket* StartDocket() {
  if (started != nullptr) return getpid() == owner ? started.load() : nullptr;
  auto docket = std::make_unique<Docket>(KernelServices());
  const bool has_thread = StartOwnThread([docket = docket.get()] {
    // A CPU driver may run kernels on this thread, and survive a division by zero in a handler.
    sigset_t division;
    sigemptyset(&division);
    sigaddset(&division, SIGFPE);
    pthread_sigmask(SIG_UNBLOCK, &division, nullptr);
    docket->Work();
  });
  if (!has_thread) return nullptr;
  owner = getpid();
  std::atexit([] {
    Settle(kPatienceAtExit);
    if (getpid() == owner) started.load()->Close();
  });
  return started = docket.release();
}

void SettleAtExit() { Settle(kPatienceAtExit); }

// After a call that has blocked anyway, the findings are there before the program looks at its
// results, and perhaps aborts. `kBlocking` is the argument that says whether it has.
template <int kBlocking>
void AfterWait(Call& call) {
  const bool blocked = kBlocking < 0 || call.argument<cl_bool>(kBlocking) != CL_FALSE;
  call.Unlocked([&] { Settle(blocked ? kPatience : seconds(0)); });
}

void AfterPoll(Call& call) {
  call.Unlocked([] { Settle(seconds(0)); });
}

template <auto kHook, Api... kApis>
void HookAfterEach() {
  (HookAfter<kApis, kHook>(), ...);
}

}  // namespace

bool RecordAndRunKernel(Call& call, Kernel& kernel, const Geometry& range, Enqueue& enqueue) {
  const std::optional<kernels::Launch> launch = DescribeLaunch(call, kernel, range);
  const Queue* queue = enqueue.description().queue;
  if (!launch || queue == nullptr) return RunKernel(call, kernel, range, enqueue);
  Docket* docket = StartDocket();
  if (docket == nullptr) {
    compare::NoteUncompared(call.layer().reporter, kernel.name, "there is no thread for reruns");
    return RunKernel(call, kernel, range, enqueue);
  }

  Docket::Request request = {
      .kernel = kernel.name,
      .root_device = static_cast<cl_device_id>(const_cast<void*>(queue->device)),
      .program = ProgramOf(kernel.parent.get()),
      .launch = &*launch};
  for (const Argument& argument : kernel.arguments) {
    request.samplers.push_back(argument.object && argument.object->kind == ObjectKind::kSampler);
  }
  Docket::Ticket ticket = call.Unlocked([&] {
    BeforeExitHandlers<SettleAtExit>();
    return docket->Admit(std::exchange(request, {}));
  });
  if (ticket.facts == nullptr) return RunKernel(call, kernel, range, enqueue);

  if (!queue->in_order && !ticket.reads.empty()) {
    ticket.reads.insert(ticket.reads.end(), launch->wait_list.begin(), launch->wait_list.end());
    call.Replace(call.function().wait_list - 1, ticket.reads.size());
    call.Replace(call.function().wait_list, ticket.reads.data());
  }
  const bool accepted =
      RunKernel(call, kernel, range, enqueue, {ticket.facts, &ticket.facts->hazards});
  ticket.facts->refused = !accepted;
  // It may hold the last references to events.
  call.Unlocked([&] { ticket.facts.reset(); });
  return accepted;
}

void NoteIndirectLaunch(Call& call, const Kernel& kernel) {
  compare::NoteUncompared(call.layer().reporter, kernel.name, "it is in a command buffer");
}

void HookComparisons() {
  records_launches = compare::RecordsLaunches(Layer::Get().reporter.options());
  if (!records_launches) return;
  HookAfterEach<AfterWait<-1>, Api::clFinish, Api::clWaitForEvents>();
  HookAfterEach<AfterWait<1>, Api::clEnqueueSVMMap, Api::clEnqueueSVMMemcpy>();
  HookAfterEach<AfterWait<2>, Api::clEnqueueReadBuffer, Api::clEnqueueReadBufferRect,
                Api::clEnqueueReadImage, Api::clEnqueueMapBuffer, Api::clEnqueueMapImage>();
  HookAfterEach<AfterPoll, Api::clGetEventInfo, Api::clReleaseContext>();
}

}  // namespace clsan
