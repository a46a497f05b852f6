kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }
kernel void copy(global const int *from, global int *to) {
  to[get_global_id(0)] = from[get_global_id(0)];
}
