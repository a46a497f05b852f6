// hazard: none
// A macro-heavy lattice Boltzmann step in double precision, which streams along rows through local
// arrays. Every index is right: if a device gives other numbers, the kernel is not to blame.
#include <math.h>

#include "testapps/case.h"

enum { NX = 32, NY = 8, Q = 9, CELLS = NX * NY, STEPS = 4 };
static const char* source =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#define NX 32\n"
    "#define NY 8\n"
    "#define WRAP(v, n) (((v) + (n)) % (n))\n"
    "#define AT(q, x, y) (((q) * NY + WRAP(y, NY)) * NX + (x))\n"
    "#define EACH(DO) DO(0, 0, 0, 16) DO(1, 1, 0, 4) DO(2, 0, 1, 4) DO(3, -1, 0, 4) \\\n"
    "  DO(4, 0, -1, 4) DO(5, 1, 1, 1) DO(6, -1, 1, 1) DO(7, -1, -1, 1) DO(8, 1, -1, 1)\n"
    "#define DECLARE(q, cx, cy, w) __local double row##q[NX];\n"
    "#define LOAD(q, cx, cy, w) double f##q = from[AT(q, x, y)]; \\\n"
    "  rho += f##q; u += f##q * (double2)(cx, cy);\n"
    "#define CU(cx, cy) ((cx) * u.x + (cy) * u.y)\n"
    "#define EQUILIBRIUM(cx, cy, w) \\\n"
    "  (rho * w / 36 * (1 + 3 * CU(cx, cy) + 4.5 * CU(cx, cy) * CU(cx, cy) - 1.5 * dot(u, u)))\n"
    "#define COLLIDE(q, cx, cy, w) \\\n"
    "  row##q[WRAP(x + cx, NX)] = f##q + omega * (EQUILIBRIUM(cx, cy, w) - f##q);\n"
    "#define STORE(q, cx, cy, w) to[AT(q, x, y + cy)] = row##q[x];\n"
    "__kernel __attribute__((reqd_work_group_size(NX, 1, 1)))\n"
    "void step_lattice(__global const double *restrict from, __global double *restrict to,\n"
    "                  double omega) {\n"
    "  EACH(DECLARE)\n"
    "  const int x = get_local_id(0), y = get_group_id(1);\n"
    "  double rho = 0;\n"
    "  double2 u = 0;\n"
    "  EACH(LOAD)\n"
    "  u /= rho;\n"
    "  EACH(COLLIDE)\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  EACH(STORE)\n"
    "}\n";

static double mass(const double* f) {
  double sum = 0;
  for (int i = 0; i < Q * CELLS; i++) sum += f[i];
  return sum;
}

int main(void) {
  case_open(1);
  cl_device_fp_config doubles = 0;
  clGetDeviceInfo(devices[0], CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
  if (!doubles) skip("needs double precision");

  static double start[Q * CELLS], result[Q * CELLS];
  for (int i = 0; i < Q * CELLS; i++) start[i] = 0.1 + 0.01 * sin(i);
  cl_kernel step = make_kernel(source, "step_lattice");
  cl_mem f[] = {make_buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof start, start),
                make_buffer(CL_MEM_READ_WRITE, sizeof start, NULL)};
  const double omega = 1.2;

  SET_ARG(step, 2, omega);
  for (int i = 0; i < STEPS; i++) {
    SET_ARG(step, 0, f[i % 2]);
    SET_ARG(step, 1, f[1 - i % 2]);
    CHECK(clEnqueueNDRangeKernel(queue, step, 2, NULL, (size_t[]){NX, NY}, (size_t[]){NX, 1}, 0,
                                 NULL, NULL));
  }
  READ_BLOCKING(queue, f[STEPS % 2], result);
  VERIFY(fabs(mass(result) - mass(start)) < 1e-9 && result[0] != start[0]);

  for (int i = 0; i < 2; i++) CHECK(clReleaseMemObject(f[i]));
  CHECK(clReleaseKernel(step));
  return case_end();
}
