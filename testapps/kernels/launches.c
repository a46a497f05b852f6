// Ways of making programs and launching kernels, none of which may hide a bad store or invent one.
#include <unistd.h>

#include "testapps/kernels/one_kernel.h"

#define STORE "a[gid + !FIXED] = gid; }"

static const char* options(void) { return fixed ? "-D FIXED=1" : "-D FIXED=0"; }

static cl_program from_source(const char* source) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  CHECK(status);
  return program;
}

static void run_program(cl_program program) {
  cl_mem a = ramp();
  cl_kernel k = owned_kernels[kernel_count++] = clCreateKernel(program, "k", &status);
  CHECK(status);
  CHECK(clReleaseProgram(program));
  SET_ARG(k, 0, a);
  SET_ARG(k, 1, a);
  CHECK(clSetKernelArg(k, 2, sizeof(int), NULL));
  LAUNCH(queue, k, N, GROUP);
}

// Loads the binary from the file BINARY_CACHE, if that is set and has one.
SCENARIO(from_binary, "error kernel-bounds") {
  static unsigned char binary[1 << 22];
  const char* path = getenv("BINARY_CACHE");
  FILE* file = path ? fopen(path, "a+b") : tmpfile();
  CHECK(file == NULL);
  size_t size = fread(binary, 1, sizeof binary, file);
  if (size == 0) {
    cl_program original = from_source(KERNEL STORE);
    CHECK(clBuildProgram(original, 0, NULL, options(), NULL, NULL));
    CHECK(clGetProgramInfo(original, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    CHECK(size > sizeof binary);
    CHECK(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof(void*),
                           (void*)&(unsigned char*){binary}, NULL));
    CHECK(clReleaseProgram(original));
    fwrite(binary, 1, size, file);
  }
  fclose(file);
  cl_program program = clCreateProgramWithBinary(context, 1, devices, &size,
                                                 &(const unsigned char*){binary}, NULL, &status);
  CHECK(status);
  CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  run_program(program);
}

SCENARIO(compiled_and_linked, "error kernel-bounds") {
  cl_program header =
      from_source("typedef struct { int by; } Shift;\nvoid put(global int *, Shift);");
  cl_program units[] = {
      from_source("#include \"put.h\"\nvoid put(global int *p, Shift s) { p[s.by] = 1; }"),
      from_source("#include \"put.h\"\n" KERNEL "Shift s = {!FIXED}; put(a + gid, s); }")};
  for (int i = 0; i < 2; i++) {
    CHECK(clCompileProgram(units[i], 0, NULL, options(), 1, &header, &(const char*){"put.h"}, NULL,
                           NULL));
  }
  cl_program linked = clLinkProgram(context, 0, NULL, NULL, 2, units, NULL, NULL, &status);
  CHECK(status);
  CHECK(clReleaseProgram(header));
  for (int i = 0; i < 2; i++) CHECK(clReleaseProgram(units[i]));
  run_program(linked);
}

SCENARIO(header_gone_by_launch, "error kernel-bounds") {
  char folder[] = "/tmp/clsan-header-XXXXXX", path[64], flags[64];
  CHECK(mkdtemp(folder) == NULL);
  snprintf(path, sizeof path, "%s/store.h", folder);
  snprintf(flags, sizeof flags, "%s -I %s", options(), folder);
  FILE* file = fopen(path, "w");
  CHECK(file == NULL);
  fputs(STORE "\n", file);
  fclose(file);
  cl_program program = from_source(KERNEL "#include \"store.h\"\n");
  status = clBuildProgram(program, 0, NULL, flags, NULL, NULL);
  CHECK(unlink(path) || rmdir(folder) || status);
  run_program(program);
}

SCENARIO(gated_out_of_order, "error kernel-bounds") {
  cl_command_queue unordered = unordered_queue();
  cl_kernel k = build_for(KERNEL STORE, ramp(), ramp());
  cl_event gate = user_event(0);
  CHECK(clEnqueueNDRangeKernel(unordered, k, 1, NULL, &(size_t){N}, NULL, 1, &gate, &events[1]));
  cl_mem other = ramp();
  SET_ARG(k, 0, other);
  CHECK(clEnqueueNDRangeKernel(unordered, k, 1, NULL, &(size_t){N / 2}, NULL, 0, NULL, &events[2]));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clWaitForEvents(2, &events[1]));
}

// More launches than one read fetches, or one fill serves. Three have two items write one place.
SCENARIO(long_stream, "error kernel-race") {
  cl_mem good = ramp(), bad = ramp();
  if (!fixed) fill(queue, bad, 0, sizeof(int), NULL, NULL);
  cl_kernel k = build_for(KERNEL "b[a[gid]] = gid; }", good, ramp());
  for (int launch = 1; launch <= 600; launch++) {
    cl_mem indices = launch % 200 == 0 ? bad : good;
    SET_ARG(k, 0, indices);
    LAUNCH(queue, k, N, GROUP);
  }
}

// No launch has an event, and no exit handler runs.
SCENARIO(seen_through_a_marker, "error kernel-bounds") {
  cl_mem good = ramp(), next = ramp();
  CHECK(clEnqueueFillBuffer(queue, next, &(int){N - fixed}, sizeof(int), 0, sizeof(int), 0, NULL,
                            NULL));
  cl_kernel k = build_for(KERNEL "b[gid] = a[a[gid]]; }", good, ramp());
  LAUNCH(queue, k, N, GROUP);
  SET_ARG(k, 0, next);
  LAUNCH(queue, k, N, GROUP);
  CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &events[0]));
  CHECK(clWaitForEvents(1, &events[0]));
  if (!fixed) _exit(0);
}

// The last launches of a stream share a read, though they have events.
SCENARIO(stream_with_events, "error kernel-bounds") {
  cl_mem good = ramp(), next = ramp();
  CHECK(clEnqueueFillBuffer(queue, next, &(int){N - fixed}, sizeof(int), 0, sizeof(int), 0, NULL,
                            NULL));
  cl_kernel k = build_for(KERNEL "b[gid] = a[a[gid]]; }", good, ramp());
  for (int launch = 0; launch < 100; launch++) {
    if (launch == 99) SET_ARG(k, 0, next);
    CHECK(clEnqueueNDRangeKernel(queue, k, 1, NULL, &(size_t){N}, &(size_t){GROUP}, 0, NULL,
                                 &events[launch]));
  }
  CHECK(clWaitForEvents(1, &events[99]));
  if (!fixed) _exit(0);
}

// The driver may still be compiling the twin when the program exits.
SCENARIO(never_waited_for, "error kernel-bounds +object-leak") {
  run(KERNEL "b[gid] = a[a[gid] + !FIXED]; }");
  CHECK(clFlush(queue));
  if (!fixed) exit(0);
}

// Prints what a program can see of a launch, for comparing with a run without clsan.
SCENARIO(observed, "error kernel-bounds") {
  cl_command_queue profiled = another_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel k = build_for(KERNEL STORE, ramp(), ramp());
  for (int launch = 0; launch < 3; launch++) {
    cl_event* done = &events[launch];
    CHECK(clEnqueueNDRangeKernel(profiled, k, 1, NULL, &(size_t){N}, &(size_t){GROUP}, 0, NULL,
                                 done));
    CHECK(clWaitForEvents(1, done));
    cl_command_type type;
    cl_ulong start, end;
    CHECK(clGetEventInfo(*done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    CHECK(clGetEventProfilingInfo(*done, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CHECK(clGetEventProfilingInfo(*done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    printf("command %x, timed %d\n", type, start != 0 && start <= end);
  }
  cl_uint count;
  cl_ulong local;
  CHECK(clGetKernelInfo(k, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
  CHECK(clGetKernelWorkGroupInfo(k, devices[0], CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local,
                                 NULL));
  printf("%u arguments, %lu bytes of local memory\n", count, (unsigned long)local);

  // A driver's threads take a moment to let go of finished commands.
  CHECK(clFinish(profiled));
  usleep(200 * 1000);
  CHECK(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
  printf("%u references to the context\n", count);
}

SCENARIO(inline_assembly, "none") { run(KERNEL "__asm__(\"\"); b[gid] = a[gid]; }"); }
