#include "report/large_stack.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>
#include <exception>
#include <new>

namespace clsan {
namespace {

constexpr size_t kStackSize = 8 << 20;

struct Job {
  absl::FunctionRef<void()> work;
  std::exception_ptr failure;
  volatile bool started = false;
};

constinit thread_local Job* next_job = nullptr;

void RunNextJob() {
  Job& job = *next_job;
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
  }
}

}  // namespace

void RunOnLargeStack(absl::FunctionRef<void()> work) {
  void* const stack = mmap(nullptr, kStackSize, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw std::bad_alloc();
  Job job{work};
  next_job = &job;
  ucontext_t caller;
  ucontext_t callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack, .ss_size = kStackSize};
  callee.uc_link = &caller;
  sigfillset(&callee.uc_sigmask);
  makecontext(&callee, RunNextJob, 0);
  // Not swapcontext, which makes ASan print a warning.
  getcontext(&caller);
  if (!job.started) {
    job.started = true;
    setcontext(&callee);
  }
  next_job = nullptr;
  munmap(stack, kStackSize);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace clsan
