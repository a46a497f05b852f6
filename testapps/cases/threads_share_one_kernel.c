// hazard: kernel-arg-race
// Two threads set arguments on, and launch, the same cached cl_kernel without a lock.
#include <pthread.h>
#include "testapps/case.h"

enum { N = 64, ROUNDS = 50 };
static const char* source = "kernel void bump(global int *a) { a[get_global_id(0)] += 1; }";
struct job {
  cl_kernel kernel;
  cl_mem data;
  pthread_t thread;
};
static pthread_barrier_t start;

static void* work(void* arg) {
  struct job* job = arg;
  pthread_barrier_wait(&start);
  for (int round = 0; round < ROUNDS; round++) {
    SET_ARG(job->kernel, 0, job->data);
    // flagged
    LAUNCH(queue, job->kernel, N, 16);
  }
  return NULL;
}

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel kernels[2] = {make_kernel(source, "bump"), make_kernel(source, "bump")};
  struct job jobs[2];
  CHECK(pthread_barrier_init(&start, NULL, 2));
  for (int t = 0; t < 2; t++) {
    jobs[t].kernel = kernels[fixed ? t : 0];
    jobs[t].data = make_ramp(CL_MEM_READ_WRITE, N);
    CHECK(pthread_create(&jobs[t].thread, NULL, work, &jobs[t]));
  }
  for (int t = 0; t < 2; t++) CHECK(pthread_join(jobs[t].thread, NULL));

  for (int t = 0; t < 2; t++) {
    int result[N];
    READ_BLOCKING(queue, jobs[t].data, result);
    for (int i = 0; i < N; i++) VERIFY(result[i] == i + ROUNDS);
    CHECK(clReleaseMemObject(jobs[t].data));
    CHECK(clReleaseKernel(kernels[t]));
  }
  return case_end();
}
