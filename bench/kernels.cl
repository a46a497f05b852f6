// Everyday kernels, for timing. Each takes n floats in `x`, n floats in `y`, and a permutation of
// 0..n in `order`; those on a square take its side instead of n.
#ifndef KERNEL
#define KERNEL(name) \
  kernel void name(global const float *x, global float *y, global const int *order, int n)
#endif

KERNEL(saxpy) {
  const int i = get_global_id(0);
  if (i < n) y[i] = 0.5f * y[i] + x[i];
}

KERNEL(stencil) {
  const int column = get_global_id(0), row = get_global_id(1), i = row * n + column;
  if (column == 0 || row == 0 || column == n - 1 || row == n - 1) return;
  y[i] = 0.2f * (x[i] + x[i - 1] + x[i + 1] + x[i - n] + x[i + n]);
}

KERNEL(matmul) {
  local float left[16][16], right[16][16];
  const int column = get_global_id(0), row = get_global_id(1);
  const int c = get_local_id(0), r = get_local_id(1);
  float sum = 0;
  for (int tile = 0; tile < n; tile += 16) {
    left[r][c] = x[row * n + tile + c];
    right[r][c] = x[(tile + r) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += left[r][k] * right[k][c];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  y[row * n + column] = sum;
}

KERNEL(reduction) {
  local float partial[256];
  const int lane = get_local_id(0);
  partial[lane] = x[get_global_id(0)];
  for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < stride) partial[lane] += partial[lane + stride];
  }
  if (lane == 0) y[get_group_id(0)] = partial[0];
}

KERNEL(scan) {
  local float sums[256];
  const int lane = get_local_id(0);
  float sum = x[get_global_id(0)];
  for (int distance = 1; distance < get_local_size(0); distance *= 2) {
    sums[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane >= distance) sum += sums[lane - distance];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  y[get_global_id(0)] = sum;
}

// Bitonic, within each group.
KERNEL(sort) {
  local float keys[256];
  const int lane = get_local_id(0);
  keys[lane] = x[get_global_id(0)];
  for (int run = 2; run <= get_local_size(0); run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      const int partner = lane ^ distance;
      if (partner < lane) continue;
      const float low = keys[lane], high = keys[partner];
      if ((low > high) == ((lane & run) == 0)) keys[lane] = high, keys[partner] = low;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = keys[lane];
}

KERNEL(histogram) {
  local int bins[256];
  const int lane = get_local_id(0);
  bins[lane] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&bins[(int)(x[get_global_id(0)] * 256)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add((global int *)y + lane, bins[lane]);
}

// A matrix with eight entries a row, times a vector.
KERNEL(sparse) {
  const int row = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < 8; k++) {
    const int entry = (row + k * (n / 8)) & (n - 1);
    sum += x[entry] * x[order[entry]];
  }
  y[row] = sum;
}

KERNEL(scatter) {
  const int i = get_global_id(0);
  y[order[i]] = x[i];
}

// The rest are not timed as CUDA, which lacks their vectors, images or functions.
#ifndef __CUDACC__

constant float kWeights[9] = {0.02f, 0.06f, 0.12f, 0.18f, 0.24f, 0.18f, 0.12f, 0.06f, 0.02f};

KERNEL(convolution) {
  local float line[256 + 8];
  const int lane = get_local_id(0), start = get_group_id(0) * 256 - 4;
  for (int i = lane; i < 256 + 8; i += 256) line[i] = x[clamp(start + i, 0, n - 1)];
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int i = 0; i < 9; i++) sum += kWeights[i] * line[lane + i];
  y[get_global_id(0)] = sum;
}

KERNEL(search) {
  const int i = get_global_id(0);
  int low = 0, high = n;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (order[middle] < i) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  y[i] = low;
}

// The red half of a Gauss-Seidel sweep, in place.
KERNEL(relax) {
  const int column = get_global_id(0), row = get_global_id(1), i = row * n + column;
  if ((row + column) % 2 != 0 || row < 1 || column < 1 || row > n - 2 || column > n - 2) return;
  y[i] = 0.25f * (y[i - 1] + y[i + 1] + y[i - n] + y[i + n] - x[i]);
}

KERNEL(nbody) {
  const int i = get_global_id(0);
  if (i >= n / 4) return;
  global const float4 *bodies = (global const float4 *)x;
  float3 pull = 0;
  for (int j = 0; j < n / 4; j++) {
    const float3 d = bodies[j].xyz - bodies[i].xyz;
    const float inverse = rsqrt(dot(d, d) + 0.01f);
    pull += d * (bodies[j].w * inverse * inverse * inverse);
  }
  vstore4((float4)(pull, 0), i, y);
}

// One radix-2 pass of Stockham's algorithm.
KERNEL(fft) {
  const int i = get_global_id(0), k = i & 63;
  if (i >= n / 4) return;
  const float2 even = vload2(i, x), odd = vload2(i + n / 4, x);
  const float angle = -M_PI_F * k / 64, c = native_cos(angle), s = native_sin(angle);
  const float2 turned = (float2)(odd.x * c - odd.y * s, odd.x * s + odd.y * c);
  vstore2(even + turned, 2 * i - k, y);
  vstore2(even - turned, 2 * i - k + 64, y);
}

constant sampler_t kClamp = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// Takes two images in place of `x` and `y`.
kernel void image(read_only image2d_t x, write_only image2d_t y, global const int *order, int n) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 sum = 0;
  for (int i = 0; i < 9; i++) sum += read_imagef(x, kClamp, at + (int2)(i % 3 - 1, i / 3 - 1));
  write_imagef(y, at, sum / 9);
}

#endif
