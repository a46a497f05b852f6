// Correct programs that do, beside watched memory, what a careless watcher would break.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "testapps/scenario.h"

enum { PAGE = 4096, VALUES = 3 * N };

// The destination has whole pages in its middle, and neighbours in its first and last.
static _Alignas(PAGE) struct {
  char text[100];
  pthread_mutex_t mutex;
  char before[24];
  int values[VALUES];
  char after[BUFSIZ];
} frame = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void start_read(void) {
  CHECK(clEnqueueReadBuffer(queue, own(make_ramp(CL_MEM_READ_WRITE, VALUES)), CL_FALSE, 0,
                            sizeof frame.values, frame.values, 0, NULL, NULL));
}

static void end_read(void) {
  CHECK(clFinish(queue));
  for (int i = 0; i < VALUES; i++) VERIFY(frame.values[i] == i);
}

// Through readv and writev, which no library stands in front of.
static void pipe_bytes(void* from, void* to, size_t bytes) {
  int ends[2];
  CHECK(pipe(ends));
  VERIFY(writev(ends[1], &(struct iovec){from, bytes}, 1) == (ssize_t)bytes);
  VERIFY(readv(ends[0], &(struct iovec){to, bytes}, 1) == (ssize_t)bytes);
  CHECK(close(ends[0]) | close(ends[1]));
}

SCENARIO(system_calls_on_neighbours, "none") {
  start_read();
  memcpy(frame.before, "a short string", 15);
  pipe_bytes(frame.before, frame.after, sizeof frame.before);
  VERIFY(strlen(frame.before) == 14 && strcmp(frame.before, frame.after) == 0);
  end_read();
}

SCENARIO(system_calls_on_mapped_pointers, "none") {
  cl_mem from = ramp(), to = own(make_buffer(CL_MEM_READ_WRITE, BYTES, NULL));
  int *source = map(from, CL_MAP_READ, 0, BYTES), *destination = map(to, CL_MAP_WRITE, 0, BYTES);
  pipe_bytes(source, destination, BYTES);
  unmap(from, source);
  unmap(to, destination);
  int result[N];
  READ_BLOCKING(queue, to, result);
  VERIFY(result[N - 1] == N - 1);
}

SCENARIO(stdio_buffer_on_the_same_page, "none") {
  FILE* file = tmpfile();
  CHECK(setvbuf(file, frame.after, _IOFBF, sizeof frame.after));
  start_read();
  for (int i = 0; i < 5000; i++) VERIFY(fprintf(file, "%5d", i) == 5);
  VERIFY(fflush(file) == 0 && ftell(file) == 25000);
  end_read();
  CHECK(fclose(file));
}

static void* contend(void* count) {
  for (int i = 0; i < 200; i++) {
    CHECK(pthread_mutex_lock(&frame.mutex));
    ++*(int*)count;
    usleep(10);
    CHECK(pthread_mutex_unlock(&frame.mutex));
  }
  return NULL;
}

SCENARIO(contended_mutex_on_the_same_page, "none") {
  int count = 0;
  pthread_t other;
  start_read();
  CHECK(pthread_create(&other, NULL, contend, &count));
  contend(&count);
  CHECK(pthread_join(other, NULL));
  VERIFY(count == 400);
  end_read();
}

static sigjmp_buf recovery;
static volatile sig_atomic_t signals_taken;

static void take_signal(int number) {
  signals_taken++;
  if (number == SIGSEGV) siglongjmp(recovery, 1);
}

static void install_handlers(void) {
  struct sigaction action = {.sa_handler = take_signal};
  CHECK(sigaction(SIGSEGV, &action, NULL) | sigaction(SIGTRAP, &action, NULL));
}

static void use_own_signals(void) {
  volatile int* forbidden = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signals_taken = 0;
  if (sigsetjmp(recovery, 1) == 0) *forbidden = 1;
  CHECK(raise(SIGTRAP));
  VERIFY(signals_taken == 2);
}

SCENARIO(own_handlers_installed_first, "error unsynced-host-read") {
  install_handlers();
  start_read();
  use_own_signals();
  // flagged
  if (!fixed) signals_taken = frame.values[VALUES / 2];
  end_read();
}

SCENARIO(own_handlers_installed_meanwhile, "error unsynced-host-read") {
  start_read();
  install_handlers();
  use_own_signals();
  // flagged
  if (!fixed) signals_taken = frame.values[0];
  end_read();
  start_read();
  use_own_signals();
  end_read();
}

// The child shares no watch with its parent, and may use its copy of the memory as it likes.
SCENARIO(fork_beside_a_pending_read, "none") {
  start_read();
  pid_t child = fork();
  if (child == 0) _exit(*(char*)memset(frame.values, 3, sizeof frame.values));
  int result;
  VERIFY(waitpid(child, &result, 0) == child && WIFEXITED(result) && WEXITSTATUS(result) == 3);
  end_read();
}

SCENARIO(constant_source_stays_constant, "none") {
  static const int table[VALUES] = {1, 2, 3};
  cl_mem data = own(make_buffer(CL_MEM_READ_WRITE, sizeof table, NULL));
  CHECK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, sizeof table, table, 0, NULL, NULL));
  CHECK(clFinish(queue));
  install_handlers();
  if (sigsetjmp(recovery, 1) == 0) *(volatile int*)&table[VALUES / 2] = 1;
  VERIFY(signals_taken == 1);
}

static void* read_back_repeatedly(void* data) {
  int* values = malloc(BYTES);
  for (int round = 0; round < 40; round++) {
    cl_event done;
    values[N - 1] = 0;
    CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, BYTES, values, 0, NULL, &done));
    CHECK(round % 2 ? clFinish(queue) : clWaitForEvents(1, &done));
    VERIFY(values[N - 1] == N - 1);
    CHECK(clReleaseEvent(done));
  }
  free(values);
  return NULL;
}

SCENARIO(threads_share_a_queue, "none") {
  pthread_t threads[8];
  for (int t = 0; t < 8; t++)
    CHECK(pthread_create(&threads[t], NULL, read_back_repeatedly, ramp()));
  for (int t = 0; t < 8; t++) CHECK(pthread_join(threads[t], NULL));
}
