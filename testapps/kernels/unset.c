// Memory that is read before it has a value.
#include "testapps/kernels/one_kernel.h"

SCENARIO(accumulator, "error kernel-uninit") {
  run(KERNEL
      "int sum; if (FIXED) sum = 0;\n"
      "for (int i = 0; i < 4; i++) sum = sum + a[i];\n"
      "b[gid] = sum; }");
}

SCENARIO(set_on_some_paths, "error kernel-uninit") {
  run(KERNEL
      "int best; if (a[gid] > 3) best = lid;\n"
      "if (a[gid] > (FIXED ? 3 : 2)) b[gid] = best; }");
}

SCENARIO(array_filled_by_helper, "error kernel-uninit") {
  run("void fill(int *p, int n) { for (int i = 0; i < n; i++) p[i] = i; }\n" KERNEL
      "int window[8]; fill(window, FIXED ? 8 : 7); b[gid] = window[lid % 8]; }");
}

SCENARIO(tile_partly_loaded, "error kernel-uninit") {
  run(KERNEL
      "if (gid < 1000) l[lid] = a[gid]; else if (FIXED) l[lid] = 0;\n"
      "barrier(CLK_LOCAL_MEM_FENCE); b[gid] = l[31 - lid] + 1; }");
}

SCENARIO(spare_element_put_aside, "warning kernel-uninit") {
  run(KERNEL
      "if (FIXED || gid < 1000) l[lid] = a[gid]; barrier(CLK_LOCAL_MEM_FENCE);\n"
      "int mirrored = l[31 - lid]; if (gid < 992) b[gid] = mirrored; }");
}

// Items beyond the end of the data compute on nothing, which is harmless unless they store it.
SCENARIO(idle_items_compute_along, "warning kernel-uninit") {
  run("void turn(float2 *r) { (*r).x = -(*r).y; }\n" KERNEL
      "float2 r; const int busy = gid < 1000; if (busy) r = vload2(0, (global float *)a);\n"
      "turn(&r); if (busy || !FIXED) ((global float *)b)[gid] = r.x; }");
}

SCENARIO(unset_value_prevents_the_store, "error kernel-uninit") {
  run(KERNEL "float x; if (FIXED || a[gid] < 0) x = 0; if (x * 0 > 1) b[gid] = 1; }");
}

SCENARIO(argument_is_only_overwritten, "error kernel-uninit") {
  run("int2 product(int2 c, int x) { c.x = x * x; c.y = x; return c; }\n"
      "int2 sum(int2 c, int x) { c = c + x; return c; }\n" KERNEL
      "int2 r; r = FIXED ? product(r, gid) : sum(r, gid); b[gid] = r.x; }");
}

SCENARIO(set_in_parts_or_by_builtin, "none") {
  run("typedef struct { char tag; int value; } Padded;\n" KERNEL
      "float2 v; v.x = 1; sincos(1.0f, (private float *)&v + 1);\n"
      "Padded p, q; p.value = gid; q = p; b[gid] = q.value + v.x + v.y; }");
}

static cl_mem first_half_filled(void) {
  cl_mem buffer = own(make_buffer(CL_MEM_READ_WRITE, BYTES, NULL));
  fill(queue, buffer, 0, HALF, NULL, NULL);
  return buffer;
}

SCENARIO(input_partly_written, "error uninit-read") {
  run_on(KERNEL "b[gid] = a[FIXED ? gid / 2 : gid] + 1; }", first_half_filled(), ramp());
}

SCENARIO(written_earlier_in_launch, "error uninit-read") {
  run_on(KERNEL
         "if (FIXED || gid < 992) a[gid] = gid;\n"
         "barrier(CLK_GLOBAL_MEM_FENCE); b[gid] = a[gid ^ 1]; }",
         first_half_filled(), ramp());
}
