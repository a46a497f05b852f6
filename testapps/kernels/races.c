// Work-items that conflict, and barriers that fail to order them.
#include "testapps/kernels/one_kernel.h"

SCENARIO(barrier_across_groups, "error kernel-race") {
  run(KERNEL "a[gid] = 1; barrier(CLK_GLOBAL_MEM_FENCE); b[gid] = a[gid ^ (FIXED ? 1 : 32)]; }");
}

SCENARIO(other_group_reads_after_own_group, "error kernel-race") {
  run(KERNEL
      "if (gid == 0) a[0] = 1; barrier(CLK_GLOBAL_MEM_FENCE);\n"
      "if (gid == 1 || (!FIXED && gid == 1023)) b[gid] = a[0]; }");
}

SCENARIO(one_buffer_in_two_arguments, "error kernel-race") {
  cl_mem data = ramp();
  run_on(KERNEL "b[gid] = a[FIXED ? gid : (gid + 1) % 1024] + 1; }", data, data);
}

SCENARIO(neighbouring_bytes, "error kernel-race") {
  run(KERNEL "((global char *)a)[FIXED ? gid : gid / 2] = lid; }");
}

SCENARIO(vector_components, "error kernel-race") {
  run(KERNEL
      "global int2 *v = (global int2 *)a;\n"
      "if (FIXED && gid & 1) v[gid / 2].y = gid; else v[gid / 2].x = gid; }");
}

SCENARIO(overlapping_vector_stores, "error kernel-race") {
  run(KERNEL "if (gid < 256) vstore4((int4)(gid), 0, a + gid * (FIXED ? 4 : 3)); }");
}

SCENARIO(rows_overlap, "error kernel-race") {
  cl_kernel k =
      build_for(KERNEL "a[get_global_id(1) * (FIXED ? 32 : 31) + gid] = gid; }", ramp(), ramp());
  CHECK(clEnqueueNDRangeKernel(queue, k, 2, NULL, (size_t[]){32, 32}, NULL, 0, NULL, NULL));
}

SCENARIO(histogram_read_too_soon, "error kernel-race") {
  run(KERNEL
      "l[lid] = 0; barrier(CLK_LOCAL_MEM_FENCE); atomic_inc(&l[a[gid] % 7]);\n"
      "if (FIXED) barrier(CLK_LOCAL_MEM_FENCE); b[gid] = l[lid]; }");
}

SCENARIO(lockstep_reduction, "error kernel-race") {
  run(KERNEL
      "volatile local int *v = l; v[lid] = a[gid]; barrier(CLK_LOCAL_MEM_FENCE);\n"
      "for (int s = 16; s > 0; s /= 2) {\n"
      "  if (lid < s) v[lid] += v[lid + s];\n"
      "  if (FIXED) barrier(CLK_LOCAL_MEM_FENCE); }\n"
      "if (lid == 0) b[gid] = v[0]; }");
}

SCENARIO(beside_compare_and_swap_loop, "error kernel-race") {
  run(KERNEL
      "int seen; do seen = b[0]; while (atomic_cmpxchg(b, seen, seen + lid) != seen);\n"
      "a[FIXED ? gid : lid] += 1; }");
}

SCENARIO(spin_lock, "none") {
  run(KERNEL
      "if (lid != 0) return;\n"
      "while (atomic_cmpxchg(b, 0, 1) != 0) {}\n"
      "*(volatile global int *)a += 1; atomic_xchg(b, 0); }");
}

SCENARIO(last_group_sums, "none") {
  run(KERNEL
      "if (lid != 0) return;\n"
      "a[gid] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE);\n"
      "if (atomic_inc(b) == 31) for (int g = 0; g < 32; g++) b[1] += a[32 * g]; }");
}

SCENARIO(more_barriers_than_epochs, "none") {
  LAUNCH(queue,
         build_for(KERNEL "l[lid] = 0; for (int i = 0; i < 4200; i++) {\n"
                          "  barrier(CLK_LOCAL_MEM_FENCE); l[(lid + i) % 32] += i; } }",
                   ramp(), ramp()),
         GROUP, GROUP);
}

// With nearly all local memory in use, its shadow must go elsewhere.
SCENARIO(local_memory_is_full, "error kernel-race") {
  cl_ulong available;
  CHECK(clGetDeviceInfo(devices[0], CL_DEVICE_LOCAL_MEM_SIZE, sizeof available, &available, NULL));
  cl_kernel k = build_for(
      KERNEL "l[lid] = gid; if (FIXED) barrier(CLK_LOCAL_MEM_FENCE); b[gid] = l[31 - lid]; }",
      ramp(), ramp());
  CHECK(clSetKernelArg(k, 2, available - 1024, NULL));
  LAUNCH(queue, k, 2 * GROUP, GROUP);
}

SCENARIO(global_fence_for_local_data, "error barrier-fence") {
  run(KERNEL
      "l[lid] = gid; barrier(FIXED ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);\n"
      "b[gid] = l[31 - lid]; }");
}

SCENARIO(in_place_through_local_memory, "warning barrier-fence") {
  run(KERNEL
      "l[lid] = a[gid ^ 1]; barrier(CLK_LOCAL_MEM_FENCE | (FIXED ? CLK_GLOBAL_MEM_FENCE : 0));\n"
      "a[gid] = l[31 - lid]; }");
}
