// Asynchronous copies between global and local memory.
#include "testapps/kernels/one_kernel.h"

#define FETCH "event_t e = async_work_group_copy(l, a + gid - lid, 32, 0);\n"

SCENARIO(used_before_wait, "error async-copy") {
  run(KERNEL FETCH
      "if (FIXED) wait_group_events(1, &e); b[gid] = l[lid];\n"
      "if (!FIXED) wait_group_events(1, &e); }");
}

SCENARIO(never_waited_for, "error async-copy") {
  run(KERNEL
      "l[lid] = gid; barrier(CLK_LOCAL_MEM_FENCE);\n"
      "event_t e = async_work_group_copy(b + gid - lid, l, 32, 0);\n"
      "if (FIXED) wait_group_events(1, &e); }");
}

SCENARIO(source_not_synchronised, "error async-copy") {
  run(KERNEL
      "l[lid] = gid; if (FIXED) barrier(CLK_LOCAL_MEM_FENCE);\n"
      "event_t e = async_work_group_copy(b + gid - lid, l, 32, 0); wait_group_events(1, &e); }");
}

SCENARIO(strided_past_end, "error kernel-bounds") {
  run(KERNEL
      "event_t e = async_work_group_strided_copy(l, a, 32, FIXED ? 33 : 34, 0);\n"
      "wait_group_events(1, &e); b[gid] = l[lid]; }");
}

SCENARIO(double_buffering, "none") {
  run(KERNEL
      "event_t e = async_work_group_copy(l, a, 16, 0);\n"
      "for (int i = 0; i < 4; i++) {\n"
      "  wait_group_events(1, &e); barrier(CLK_LOCAL_MEM_FENCE);\n"
      "  e = async_work_group_copy(l + (i + 1) % 2 * 16, a + 16 * i, 16, 0);\n"
      "  b[gid] += l[i % 2 * 16 + lid / 2]; }\n"
      "wait_group_events(1, &e); }");
}
