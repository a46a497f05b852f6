// hazard: none
// Two threads with their own queues share a kernel and a buffer; each holds a mutex from setting
// the arguments until its clFinish returns.
#include <pthread.h>
#include "testapps/case.h"

enum { N = 64, ROUNDS = 10 };
static const char* source = "kernel void add(global int *a, int n) { a[get_global_id(0)] += n; }";
struct job {
  cl_command_queue queue;
  int amount;
  pthread_t thread;
};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cl_kernel add;
static cl_mem data;

static void* work(void* arg) {
  struct job* job = arg;
  for (int round = 0; round < ROUNDS; round++) {
    CHECK(pthread_mutex_lock(&lock));
    SET_ARG(add, 0, data);
    SET_ARG(add, 1, job->amount);
    LAUNCH(job->queue, add, N, 16);
    CHECK(clFinish(job->queue));
    CHECK(pthread_mutex_unlock(&lock));
  }
  return NULL;
}

int main(void) {
  case_open(1);
  add = make_kernel(source, "add");
  data = make_ramp(CL_MEM_READ_WRITE, N);
  struct job jobs[2] = {{.queue = make_queue(devices[0], 0), .amount = 1},
                        {.queue = make_queue(devices[0], 0), .amount = 100}};

  for (int t = 0; t < 2; t++) CHECK(pthread_create(&jobs[t].thread, NULL, work, &jobs[t]));
  for (int t = 0; t < 2; t++) CHECK(pthread_join(jobs[t].thread, NULL));
  int result[N];
  READ_BLOCKING(queue, data, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == i + 101 * ROUNDS);

  for (int t = 0; t < 2; t++) CHECK(clReleaseCommandQueue(jobs[t].queue));
  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(add));
  return case_end();
}
