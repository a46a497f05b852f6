// More kernels like those of kernels.cl, which it must follow. clsan was not tuned on these.

KERNEL(transpose) {
  local float tile[16][17];
  const int c = get_local_id(0), r = get_local_id(1);
  const int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  tile[r][c] = x[(top + r) * n + left + c];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[(left + r) * n + top + c] = tile[c][r];
}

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

// Two by two, over rows of 128.
KERNEL(pooling) {
  const int i = get_global_id(0);
  if (i >= n / 4) return;
  global const float *corner = x + i / 64 * 256 + i % 64 * 2;
  y[i] = fmax(fmax(corner[0], corner[1]), fmax(corner[128], corner[129]));
}
