// More kernels like those of kernels.cl, which it must follow. clsan was not tuned on these.

KERNEL(transpose) {
  local float tile[16][17];
  const int c = get_local_id(0), r = get_local_id(1);
  const int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  tile[r][c] = x[(top + r) * n + left + c];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[(left + r) * n + top + c] = tile[c][r];
}

// One pass of a radix sort within each group.
KERNEL(split) {
  local int ones[256];
  local float sorted[256];
  const int lane = get_local_id(0);
  const float key = x[get_global_id(0)];
  const int bit = key >= 0.5f;
  ones[lane] = bit;
  for (int distance = 1; distance < 256; distance *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int before = lane >= distance ? ones[lane - distance] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    ones[lane] += before;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  sorted[bit ? 256 - ones[255] + ones[lane] - 1 : lane - ones[lane]] = key;
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = sorted[lane];
}

// Appends the large values to a ring, whose counter follows it.
KERNEL(compact) {
  const float value = x[get_global_id(0)];
  if (value > 0.75f) y[atomic_inc((global uint *)y + n) & (n - 1)] = value;
}

// Finds the nearest of 32 centres to a point of eight coordinates.
KERNEL(cluster) {
  const int i = get_global_id(0);
  if (i >= n / 8) return;
  float point[8], least = INFINITY;
  for (int d = 0; d < 8; d++) point[d] = x[d * (n / 8) + i];
  int nearest = 0;
  for (int centre = 0; centre < 32; centre++) {
    float distance = 0;
    for (int d = 0; d < 8; d++) distance += fabs(point[d] - x[centre * 8 + d]);
    if (distance < least) least = distance, nearest = centre;
  }
  y[i] = nearest;
}

// Two by two, over rows of 128.
KERNEL(pooling) {
  const int i = get_global_id(0);
  if (i >= n / 4) return;
  global const float *corner = x + i / 64 * 256 + i % 64 * 2;
  y[i] = fmax(fmax(corner[0], corner[1]), fmax(corner[128], corner[129]));
}

// Turns a square about its centre, and takes the nearest element.
KERNEL(warp) {
  const float u = get_global_id(0) - n / 2.0f, v = get_global_id(1) - n / 2.0f;
  const int column = n / 2 + 0.96f * u - 0.28f * v, row = n / 2 + 0.28f * u + 0.96f * v;
  const bool inside = column >= 0 && column < n && row >= 0 && row < n;
  y[get_global_id(1) * n + get_global_id(0)] = inside ? x[row * n + column] : 0;
}

// One stage of a Walsh-Hadamard transform, in place.
KERNEL(walsh) {
  const int i = get_global_id(0), low = i / 512 * 1024 + i % 512;
  if (i >= n / 2) return;
  const float a = y[low], b = y[low + 512];
  y[low] = M_SQRT1_2_F * (a + b);
  y[low + 512] = M_SQRT1_2_F * (a - b);
}

// Follows links until it comes to a small value.
KERNEL(chase) {
  int at = get_global_id(0), steps = 0;
  while (x[at] > 0.25f && steps < 16) at = order[at], steps++;
  y[get_global_id(0)] = steps;
}
