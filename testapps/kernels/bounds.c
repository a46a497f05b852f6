// Accesses outside their storage, or against its flags.
#include "testapps/kernels/one_kernel.h"

SCENARIO(halo_before_start, "error kernel-bounds") {
  run(KERNEL "b[gid] = a[gid] - (FIXED && gid == 0 ? 0 : a[gid - 1]); }");
}

SCENARIO(past_sub_buffer_inside_parent, "error kernel-bounds") {
  run_on(KERNEL "if (gid < 512 + !FIXED) a[gid] = 1; }", part(ramp(), 0, HALF), ramp());
}

SCENARIO(private_array, "error kernel-bounds") {
  run(KERNEL "int bins[4] = {0}; bins[a[gid] % (FIXED ? 4 : 5)]++; b[gid] = bins[lid & 3]; }");
}

SCENARIO(constant_table, "error kernel-bounds") {
  run("constant int table[] = {1, 2, 3};\n" KERNEL "b[gid] = table[lid % (FIXED ? 3 : 4)]; }");
}

SCENARIO(null_argument, "error kernel-bounds") {
  run_on(KERNEL "b[gid] = FIXED && !a ? 0 : a[gid]; }", NULL, ramp());
}

// These overrun, but get away with it on real drivers. Their results must not change.
static void expect_first(cl_mem buffer, int expected) {
  int first;
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
  printf("%s\n", first == expected ? "right" : "wrong");
}

SCENARIO(vector_load_over_both_ends, "error kernel-bounds") {
  cl_mem sum = ramp();
  run_on(KERNEL
         "if (gid == 0) b[0] = FIXED ? a[1] + a[1023] :\n"
         "  vload4(0, a - 1).z + vload3(0, a + 1022).y; }",
         ramp(), sum);
  expect_first(sum, N);
}

SCENARIO(vector_store_over_the_end, "error kernel-bounds") {
  cl_mem one = own(make_ramp(CL_MEM_READ_WRITE, 1));
  run_on(KERNEL "if (gid != 0) return; if (FIXED) *b = 5; else *(global int2 *)b = 5; }", ramp(),
         one);
  expect_first(one, 5);
}

SCENARIO(struct_load_over_the_end, "error kernel-bounds") {
  cl_mem out = ramp();
  run_on("typedef struct { int x, y, z; } Point;\n" KERNEL
         "if (gid == 0) { Point p = ((global Point *)a)[1]; b[0] = p.y; } }",
         own(make_ramp(CL_MEM_READ_WRITE, fixed ? 6 : 5)), out);
  expect_first(out, 4);
}

SCENARIO(just_past_local_argument, "error kernel-bounds") {
  cl_mem out = ramp();
  run_on(KERNEL
         "if (gid != 0) return;\n"
         "const int at = FIXED ? 31 : 32; l[at] = 3; atomic_inc(l + at); b[0] = l[at]; }",
         ramp(), out);
  expect_first(out, 4);
}

SCENARIO(pointer_passes_end_unused, "none") {
  run(KERNEL "global int *end = a + 2048, *p = end - 2048 + gid; if (p < end) *p += 1; }");
}

SCENARIO(svm_interior_pointer, "error kernel-bounds") {
  int* block = svm(0, BYTES);
  cl_kernel k = build_for(KERNEL "a[gid - (FIXED ? 512 : 511)] = gid; }", NULL, ramp());
  CHECK(clSetKernelArgSVMPointer(k, 0, block + N / 2));
  LAUNCH(queue, k, N, GROUP);
  CHECK(clFinish(queue));
  clSVMFree(context, block);
}

static void run_on_image(const char* source) {
  cl_mem pixels = image(CL_MEM_OBJECT_IMAGE2D, NULL), out = ramp();
  cl_kernel k = build(source);
  SET_ARG(k, 0, pixels);
  SET_ARG(k, 1, out);
  LAUNCH(queue, k, 32, 32);
}

SCENARIO(image_write, "error kernel-bounds") {
  run_on_image(
      "kernel void k(write_only image2d_t to, global int *unused) {\n"
      "  write_imageui(to, (int2)(get_global_id(0), FIXED ? 31 : 32), (uint4)(1)); }");
}

SCENARIO(image_read_without_clamp, "error kernel-bounds") {
  run_on_image(
      "constant sampler_t s = CLK_FILTER_NEAREST |\n"
      "    (FIXED ? CLK_ADDRESS_CLAMP_TO_EDGE : CLK_ADDRESS_NONE);\n"
      "kernel void k(read_only image2d_t from, global int *out) {\n"
      "  int x = get_global_id(0); out[x] = read_imageui(from, s, (int2)(x + 1, 0)).x; }");
}

SCENARIO(sampler_at_program_scope, "none") {
  int pixels[N], row[32];
  for (int i = 0; i < N; i++) pixels[i] = i % 256;
  cl_mem from = image(CL_MEM_OBJECT_IMAGE2D, NULL), out = ramp();
  CHECK(clEnqueueWriteImage(queue, from, CL_TRUE, (size_t[]){0, 0, 0}, (size_t[]){32, 32, 1}, 0, 0,
                            pixels, 0, NULL, NULL));
  cl_kernel k = build(
      "const sampler_t s = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;\n"
      "kernel void k(read_only image2d_t from, global int *out) {\n"
      "  int x = get_global_id(0); out[x] = read_imageui(from, s, (int2)(x, 1)).x; }");
  SET_ARG(k, 0, from);
  SET_ARG(k, 1, out);
  LAUNCH(queue, k, 32, 32);
  READ_BLOCKING(queue, out, row);
  for (int x = 0; x < 32; x++) CHECK(row[x] != 32 + x);
}

// The second launch has the shape of the first, so only what depends on data is checked again.
SCENARIO(index_goes_bad_in_later_launch, "error kernel-bounds") {
  cl_mem indices = ramp();
  cl_kernel k = build_for(KERNEL "b[a[gid]] = gid; }", indices, ramp());
  for (int launch = 0; launch < 1100; launch++) {
    LAUNCH(queue, k, N, GROUP);
    CHECK(clFinish(queue));
  }
  CHECK(clEnqueueWriteBuffer(queue, indices, CL_TRUE, 0, sizeof(int), &(int){fixed ? 0 : N}, 0,
                             NULL, NULL));
  LAUNCH(queue, k, N, GROUP);
}

SCENARIO(scalar_goes_bad_in_later_launch, "error kernel-bounds") {
  cl_mem data = ramp();
  cl_kernel k =
      build("kernel void k(global int *a, int shift) { a[get_global_id(0) + shift] = 1; }");
  SET_ARG(k, 0, data);
  for (int shift = 0; shift < (fixed ? 2 : 3); shift++) {
    SET_ARG(k, 1, shift);
    LAUNCH(queue, k, N - 1, 1);
    CHECK(clFinish(queue));
  }
}

SCENARIO(reads_write_only_buffer, "error access-flags") {
  run_on(KERNEL "if (FIXED) b[gid] = a[gid]; else b[gid] += a[gid]; }", ramp(),
         own(make_ramp(CL_MEM_WRITE_ONLY, N)));
}

SCENARIO(read_only_buffer_written_on_untaken_path, "none") {
  run_on(KERNEL "if (a[gid] < 0) a[gid] = 0; b[gid] = a[gid]; }",
         own(make_ramp(CL_MEM_READ_ONLY, N)), ramp());
}
