// run_kernels FILE OPTIONS ELEMENTS: runs every kernel of a file and prints a checksum for each.
//
// A kernel takes (global int *a, global int *b, local int *l) and runs over 64 work-items in groups
// of 16. `a` has ELEMENTS ints, `b` has 64 and `l` has 16.
#include "testapps/case.h"

enum { ITEMS = 64, GROUP = 16, MAX_KERNELS = 1024 };

static unsigned checksum(cl_mem buffer, int count) {
  unsigned values[count], sum = 0;
  READ_BLOCKING(queue, buffer, values);
  for (int i = 0; i < count; i++) sum = 31 * sum + values[i];
  CHECK(clReleaseMemObject(buffer));
  return sum;
}

int main(int argc, char** argv) {
  static char source[1 << 20];
  FILE* file = argc == 4 ? fopen(argv[1], "r") : NULL;
  if (file == NULL) return EXIT_USAGE;
  const size_t length = fread(source, 1, sizeof source, file);
  fclose(file);
  const int elements = (int)strtol(argv[3], NULL, 10);

  case_open(1);
  cl_program program = clCreateProgramWithSource(context, 1, &(const char*){source}, &length, NULL);
  if (clBuildProgram(program, 0, NULL, argv[2], NULL, NULL) != CL_SUCCESS) {
    clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof source, source, NULL);
    fputs(source, stderr);
    return EXIT_FAILURE;
  }
  cl_kernel kernels[MAX_KERNELS];
  cl_uint count;
  CHECK(clCreateKernelsInProgram(program, MAX_KERNELS, kernels, &count));
  for (cl_uint i = 0; i < count; i++) {
    char name[128];
    CHECK(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
    cl_mem a = make_ramp(CL_MEM_READ_WRITE, elements), b = make_ramp(CL_MEM_READ_WRITE, ITEMS);
    SET_ARG(kernels[i], 0, a);
    SET_ARG(kernels[i], 1, b);
    CHECK(clSetKernelArg(kernels[i], 2, GROUP * sizeof(int), NULL));
    LAUNCH(queue, kernels[i], ITEMS, GROUP);
    const unsigned of_a = checksum(a, elements);
    printf("%s %x %x\n", name, of_a, checksum(b, ITEMS));
    CHECK(clReleaseKernel(kernels[i]));
  }
  CHECK(clReleaseProgram(program));
  return case_end();
}
