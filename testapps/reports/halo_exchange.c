// hazard: error map-overlap
// driver: same_address
// Two threads, each with a context and a device of its own, exchange the edges of a grid by mapping
// both regions and copying between the pointers. The calls are correct, but the driver returns one
// address for both. The `fixed` variant works around it by holding one mapping at a time.
#include <pthread.h>

#include "testapps/case.h"

enum { ROW = 256, ROWS = 8, ROW_BYTES = ROW * sizeof(int), EDGE = ROWS - 2, HALO = ROWS - 1 };

struct domain {
  cl_context context;
  cl_command_queue queue;
  cl_mem grid;
  struct domain* neighbour;
  pthread_t thread;
};

static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

static int* map_row(struct domain* domain, cl_map_flags flags, int row) {
  cl_int err;
  // flagged
  int* pointer = clEnqueueMapBuffer(domain->queue, domain->grid, CL_TRUE, flags, row * ROW_BYTES,
                                    ROW_BYTES, 0, NULL, NULL, &err);
  CHECK(err);
  return pointer;
}

static void unmap_row(struct domain* domain, int* pointer) {
  CHECK(clEnqueueUnmapMemObject(domain->queue, domain->grid, pointer, 0, NULL, NULL));
  CHECK(clFinish(domain->queue));
}

static void* send_edge(void* argument) {
  struct domain* domain = argument;
  int copy[ROW];
  if (fixed) CHECK(pthread_mutex_lock(&one_at_a_time));
  int* edge = map_row(domain, CL_MAP_READ, EDGE);
  if (fixed) {
    memcpy(copy, edge, ROW_BYTES);
    unmap_row(domain, edge);
    edge = copy;
  }
  int* halo = map_row(domain->neighbour, CL_MAP_WRITE, HALO);
  memmove(halo, edge, ROW_BYTES);
  unmap_row(domain->neighbour, halo);
  if (fixed) {
    CHECK(pthread_mutex_unlock(&one_at_a_time));
  } else {
    unmap_row(domain, edge);
  }
  return NULL;
}

int main(int argc, char** argv) {
  case_parse(argc, argv);
  find_devices();
  struct domain domains[2];
  int cells[ROWS * ROW];
  for (int d = 0; d < 2; d++) {
    cl_int err;
    context = clCreateContext(NULL, 1, &devices[d], NULL, NULL, &err);
    CHECK(err);
    for (int i = 0; i < ROWS * ROW; i++) cells[i] = 100 * d + i / ROW;
    domains[d] = (struct domain){.context = context,
                                 .queue = make_queue(devices[d], 0),
                                 .grid = make_buffer(CL_MEM_COPY_HOST_PTR, sizeof cells, cells),
                                 .neighbour = &domains[1 - d]};
  }

  for (int d = 0; d < 2; d++)
    CHECK(pthread_create(&domains[d].thread, NULL, send_edge, &domains[d]));
  for (int d = 0; d < 2; d++) CHECK(pthread_join(domains[d].thread, NULL));

  for (int d = 0; d < 2; d++) {
    READ_BLOCKING(domains[d].queue, domains[d].grid, cells);
    for (int i = 0; i < ROW; i++) VERIFY(cells[HALO * ROW + i] == 100 * (1 - d) + EDGE);
    CHECK(clReleaseMemObject(domains[d].grid));
    CHECK(clReleaseCommandQueue(domains[d].queue));
    CHECK(clReleaseContext(domains[d].context));
  }
  return EXIT_SUCCESS;
}
