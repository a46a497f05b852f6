// Correct kernels for run_kernels, in the many ways that people write OpenCL C. Each reaches the
// last of the 256 elements of `a`, so that one element fewer shows whether it is checked.
#define KERNEL(name) kernel void name(global int *a, global int *b, local int *l)
#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))
#define MINE (4 * GID + 3)

#if !defined(__OPENCL_VERSION__) || __OPENCL_VERSION__ < 120 || defined(NO_DEVICE_HAS_THIS)
#error the macros of the device are wrong
#endif
#ifndef M_PI_F
#define M_PI_F 3
#endif

typedef struct { char tag; short pair[2]; float x; int last; } Record;
typedef struct __attribute__((packed)) { char skew[3]; int value; char rest[5]; int last; } Packed;
typedef struct { global int *data; int index; } View;
typedef union { int4 whole; int part[4]; } Quad;
typedef enum { OFF, ON } Switch;

global int *element(global int *base, int index);
static inline int twice(int x) { return 2 * x; }
int peek(View view) { return view.data[view.index]; }
int *second(int *pair) { return pair[0]++, pair + 1; }
void split(int x, int *low, int *high) { *low = x & 15, *high = x >> 4; }
int __attribute__((overloadable)) fetch(global const int *p) { return *p; }
int __attribute__((overloadable)) fetch(local const int *p) { return*p; }

KERNEL(pointer_arithmetic) {
  global char *bytes = (global char *)a;
  global int *p = (global int *)(bytes + 16 * GID), *end = p + 4;
  while (p != end) b[GID] += *p++;
  (GID)[b] ^= M_PI_F > 3;
}

KERNEL(returned_pointer) { *element(a, MINE) += twice(*element(b, GID)); }

global int *element(global int *base, int index) { return &base[index]; }

KERNEL(chosen_pointer) {
  global int *p = LID == 0 ? b + GID : a + MINE;
  *p = -*p;
}

KERNEL(pointer_in_struct) {
  View views[2] = {{b, GID}, {.index = MINE, .data = a}};
  for (int i = 0; i < 2; i++) b[GID] += peek(views[i]);
}

KERNEL(struct_copy) {
  global Record *records = (global Record *)a;
  Record r = records[GID];
  r.pair[LID & 1]++;
  records[GID] = r;
  b[GID] = (records + GID)->pair[1];
}

KERNEL(packed_struct) {
  global Packed *p = (global Packed *)a + GID;
  p->value += 5;
  b[GID] = p->value + p->last;
}

KERNEL(union_and_enum) {
  global Quad *q = (global Quad *)a;
  ((global Switch *)b)[GID] = q[GID].part[3] & 4 ? ON : OFF;
}

KERNEL(swizzles) {
  global int4 *v = (global int4 *)a;
  v[GID].xz = v[GID].yx;
  v[GID].lo.y++;
  v[GID].hi += (int2)(b[GID]);
  b[GID] = ((int4)v[GID].s1 + (int4)(v[GID].odd, (int2)(v[GID].x))).y;
}

KERNEL(vector_loads_and_stores) {
  int scratch[4];
  vstore3(vload3(0, a + 4 * GID + 1), 0, scratch);
  vstore_half((float)scratch[2], 2 * GID, (global half *)b);
  b[GID] += vload_half(2 * GID, (global half *)b);
}

KERNEL(atomics) {
  if (LID == 0) *l = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(l, atomic_xchg(&a[MINE], 7));
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_max(b, *l);
}

KERNEL(second_results) {
  int low, high, pair[2] = {0};
  split(GID, &low, &high);
  *second(pair + (low >> 4)) = high;
  b[GID] = 64 * frexp((float)(low + high + 1), a + MINE);
}

KERNEL(reinterpretation) { b[GID] = as_int(fabs(as_float(a[MINE] | 0x3f800000))) + sizeof a[9999]; }

KERNEL(overloads) {
  local int tile[4][4];
  tile[LID / 4][LID % 4] = fetch(a + MINE);
  barrier(CLK_LOCAL_MEM_FENCE);
  b[GID] = fetch(&tile[LID % 4][LID / 4]);
}

#define FOUR_TIMES(code) code code code code
void rotate_tile(local int *tile, int *kept) {
  FOUR_TIMES(FOUR_TIMES(*kept += tile[(LID + *kept) & 15];))
  barrier(CLK_LOCAL_MEM_FENCE);
  tile[LID] = *kept;
  barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL(large_helper_on_local_array) {
  local int tile[16];
  int kept[2] = {a[MINE], 1};
  tile[LID] = GID;
  barrier(CLK_LOCAL_MEM_FENCE);
  rotate_tile(tile, kept + (LID & 1));
  rotate_tile(tile, kept + (LID & 1));
  b[GID] = tile[15 - LID] + kept[0];
}

KERNEL(calls_kernel) {
  returned_pointer(a, b, l);
  if (LID == 2) return;
  b[GID] -= a[MINE];
}

#define ROUNDS 4
KERNEL(control_flow) {
  constant int weights[] = {1, 2, 3, 4};
  int i = 0, sum;
again:
  if (++i < 3) goto again;
  switch (LID % 3) {
    case 0: sum = i; break;
    case 1: b[GID] = 1;
    default: sum = b[GID] ?: 9;
  }
#pragma unroll ROUNDS
  for (i = 0; i < ROUNDS; i++) sum += weights[i] * a[4 * GID + i];
  b[GID] = sum;
}

KERNEL(asynchronous_copy) {
  event_t done = async_work_group_strided_copy(l, a + 64 * get_group_id(0) + 3, 16, 4, 0);
  wait_group_events(1, &done);
  b[GID] = l[15 - LID];
}

#ifdef __opencl_c_atomic_scope_device
KERNEL(c11_atomics) {
  volatile global atomic_int *p = (volatile global atomic_int *)a + MINE;
  int expected = atomic_load_explicit(p, memory_order_relaxed, memory_scope_device);
  atomic_compare_exchange_strong(p, &expected, 5);
  work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
  b[GID] = atomic_fetch_add(p, expected);
}
#endif

#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
void bump(int *p) { *p += 1; }

KERNEL(generic_pointers) {
  int own = 0;
  l[LID] = 0;
  int *each[] = {&own, l + LID, a + MINE};
  for (int i = 0; i < 3; i++) bump(each[i]);
  b[GID] = own + l[LID];
}
#endif

#ifdef cl_khr_subgroups
KERNEL(sub_groups) {
  l[LID] = a[MINE];
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  b[GID] = l[LID - get_sub_group_local_id()] + sub_group_reduce_add(LID);
}
#endif

#ifdef __opencl_c_work_group_collective_functions
KERNEL(collectives) { b[GID] = work_group_scan_inclusive_add(a[MINE]); }
#endif
