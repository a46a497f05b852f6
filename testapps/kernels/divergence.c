// Barriers that only some work-items reach.
#include "testapps/kernels/one_kernel.h"

SCENARIO(barrier_inside_guard, "error barrier-divergence") {
  run(KERNEL
      "l[lid] = a[gid]; barrier(CLK_LOCAL_MEM_FENCE);\n"
      "for (int s = 16; s > 0; s /= 2) {\n"
      "  if (lid < s) { l[lid] += l[lid + s]; if (!FIXED) barrier(CLK_LOCAL_MEM_FENCE); }\n"
      "  if (FIXED) barrier(CLK_LOCAL_MEM_FENCE); }\n"
      "b[gid] = l[0]; }");
}

// Whether the items that enter the guard come to the barrier is known only when they do.
SCENARIO(barrier_behind_data_inside_guard, "error barrier-divergence") {
  run(KERNEL
      "if (lid < (FIXED ? 32 : 5)) { if (a[0] != 99) barrier(CLK_LOCAL_MEM_FENCE); }\n"
      "b[gid] = 1; }");
}

SCENARIO(one_in_each_branch, "error barrier-divergence") {
  run(KERNEL
      "if (a[gid] < (FIXED ? 64 : 50)) { b[gid] = 1; barrier(CLK_GLOBAL_MEM_FENCE); }\n"
      "else { barrier(CLK_GLOBAL_MEM_FENCE); b[gid] = 2; } }");
}

SCENARIO(uneven_trip_counts, "error barrier-divergence") {
  run(KERNEL
      "for (int i = lid; i < (FIXED ? 96 : 100); i += 32) {\n"
      "  b[gid] += a[i]; barrier(CLK_LOCAL_MEM_FENCE); } }");
}

SCENARIO(through_helper, "error barrier-divergence") {
  run("void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }\n" KERNEL
      "if (FIXED ? gid >= 32 : lid == 3) meet(); b[gid] = 1; }");
}

SCENARIO(break_out_of_loop, "error barrier-divergence") {
  run(KERNEL
      "for (int i = 0; ; i++) {\n"
      "  if (i > (FIXED ? gid / 32 : lid)) break;\n"
      "  barrier(CLK_LOCAL_MEM_FENCE); b[gid] += i; } }");
}

SCENARIO(return_before_loop, "error barrier-divergence") {
  run(KERNEL
      "if (gid >= (FIXED ? 992 : 1000)) return;\n"
      "for (int s = get_local_size(0) / 2; s > 0; s /= 2) {\n"
      "  b[gid] += s; barrier(CLK_LOCAL_MEM_FENCE); } }");
}

SCENARIO(barrier_never_reached, "none") {
  run(KERNEL
      "if (lid < 5) { b[gid] = 1; if (a[0] == 99) barrier(CLK_LOCAL_MEM_FENCE); }\n"
      "l[lid] = gid; barrier(CLK_LOCAL_MEM_FENCE); b[gid] += l[31 - lid]; }");
}

SCENARIO(exits_that_skip_no_barrier, "none") {
  run(KERNEL
      "for (int i = 0; i < 4; i++) {\n"
      "  barrier(CLK_LOCAL_MEM_FENCE); if (lid > i) continue; b[gid] += i; }\n"
      "for (int i = 0; i < 32; i++) if (i == lid) break;\n"
      "barrier(CLK_LOCAL_MEM_FENCE); if (lid & 1) return; b[gid]++; }");
}

SCENARIO(nested_exit_never_taken, "none") {
  run(KERNEL
      "if (lid < 5) { if (a[gid] < 0) return; }\n"
      "l[lid] = gid; barrier(CLK_LOCAL_MEM_FENCE); b[gid] = l[31 - lid]; }");
}
