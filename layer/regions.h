// Turns the origins, sizes and pitches of OpenCL calls into regions of bytes. Each function gives
// an empty region for arguments that no driver would accept.
#ifndef CLSAN_LAYER_REGIONS_H_
#define CLSAN_LAYER_REGIONS_H_

#include <cstddef>

#include "tracker/memory.h"

namespace clsan {

inline constexpr size_t kNoOrigin[3] = {0, 0, 0};

inline Region RectRegion(const size_t* origin, const size_t* size, size_t row_pitch,
                         size_t slice_pitch) {
  if (origin == nullptr || size == nullptr) return {};
  return Region::Rect({origin[0], origin[1], origin[2]}, {size[0], size[1], size[2]}, row_pitch,
                      slice_pitch);
}

// A box of pixels, laid out with the given pitches.
inline Region PixelRegion(const Memory* image, const size_t* origin, const size_t* size,
                          size_t row_pitch, size_t slice_pitch) {
  if (image == nullptr || origin == nullptr || size == nullptr) return {};
  const uint64_t pixel = image->image.pixel_size;
  return Region::Rect({origin[0] * pixel, origin[1], origin[2]},
                      {size[0] * pixel, size[1], size[2]}, row_pitch, slice_pitch);
}

// A box of pixels in the image itself.
inline Region ImageRegion(const Memory* image, const size_t* origin, const size_t* size) {
  if (image == nullptr) return {};
  return PixelRegion(image, origin, size, image->image.row_pitch, image->image.slice_pitch);
}

// The copy of a box of pixels in host memory or a buffer, from offset zero.
inline Region PixelsOutside(const Memory* image, const size_t* size, size_t row_pitch,
                            size_t slice_pitch) {
  if (image != nullptr && image->image.rows_are_layers && slice_pitch != 0) row_pitch = slice_pitch;
  return PixelRegion(image, kNoOrigin, size, row_pitch, slice_pitch);
}

}  // namespace clsan

#endif  // CLSAN_LAYER_REGIONS_H_
