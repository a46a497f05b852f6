// Every type of image, with the pitches that the host chooses.
#include "testapps/scenario.h"

static const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};

// Eight pixels wide, in rows of twelve; four rows in slices of five. The array is as short as can
// be.
static void round_trip(cl_mem_object_type type, size_t rows, size_t slices) {
  image(CL_MEM_OBJECT_IMAGE2D, NULL);
  const int layered = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const size_t row = 12 * sizeof(int), slice = layered ? row : slices > 1 ? 5 * row : 0;
  const size_t count = (slices - 1) * 60 + (rows - 1) * 12 + 8;
  size_t zero[3] = {0}, size[3] = {8, rows, slices}, mapped_row, mapped_slice;
  cl_image_desc shape = {type, 8, layered ? 0 : rows, slices, layered ? rows : slices};
  cl_mem picture = own(clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL));
  int *in = malloc(count * sizeof(int)), *out = calloc(count - !fixed, sizeof(int));
  for (size_t i = 0; i < count; i++) in[i] = (int)i;
  CHECK(clEnqueueWriteImage(queue, picture, CL_FALSE, zero, size, row, slice, in, 0, NULL, NULL));
  char* view = clEnqueueMapImage(queue, picture, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, zero, size,
                                 &mapped_row, &mapped_slice, 0, NULL, NULL, &status);
  CHECK(status);
  ((int*)(view + (slices - 1) * mapped_slice +
          (rows - 1) * (layered ? mapped_slice : mapped_row)))[7] += 1;
  unmap(picture, view);
  // flagged
  CHECK(clEnqueueReadImage(queue, picture, CL_FALSE, zero, size, row, slice, out, 0, NULL, NULL));
  CHECK(clFinish(queue));
  VERIFY(out[count - 1] == (int)count && out[1] == 1);
  free(in);
  free(out);
}

SCENARIO(line, "none") { round_trip(CL_MEM_OBJECT_IMAGE1D, 1, 1); }
SCENARIO(lines, "error host-ptr-bounds") { round_trip(CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 1); }
SCENARIO(plane, "none") { round_trip(CL_MEM_OBJECT_IMAGE2D, 4, 1); }
SCENARIO(planes, "none") { round_trip(CL_MEM_OBJECT_IMAGE2D_ARRAY, 4, 3); }
SCENARIO(volume, "error host-ptr-bounds") { round_trip(CL_MEM_OBJECT_IMAGE3D, 4, 3); }

SCENARIO(copied_from_three_channels, "error host-ptr-bounds") {
  image(CL_MEM_OBJECT_IMAGE2D, NULL);
  char* pixels = calloc(16 * 16, fixed ? 4 : 3);
  // flagged
  own(clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &format, 16, 16, 0, pixels, NULL));
  free(pixels);
}

SCENARIO(layers_of_an_array, "error command-race") {
  image(CL_MEM_OBJECT_IMAGE2D, NULL);
  cl_command_queue unordered = unordered_queue();
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 8, 8, .image_array_size = 3};
  cl_mem stack = own(clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL));
  size_t zero[3] = {0}, size[3] = {8, 8, fixed ? 1 : 2}, second[3] = {0, 0, 1};
  CHECK(clEnqueueFillImage(unordered, stack, (cl_uint[4]){0}, zero, size, 0, NULL, NULL));
  // flagged
  CHECK(clEnqueueFillImage(unordered, stack, (cl_uint[4]){0}, second, size, 0, NULL, NULL));
}
