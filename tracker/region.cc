#include "tracker/region.h"

#include <algorithm>

namespace clsan {
namespace {

uint64_t Product(uint64_t a, uint64_t b) {
  uint64_t product;
  return __builtin_mul_overflow(a, b, &product) ? Region::kLimit
                                                : std::min(product, Region::kLimit);
}

uint64_t Offset(Region::Triple at, uint64_t row_pitch, uint64_t slice_pitch) {
  return Product(at[0], 1) + Product(at[1], row_pitch) + Product(at[2], slice_pitch);
}

}  // namespace

Region Region::Rect(Triple origin, Triple size, uint64_t row_pitch, uint64_t slice_pitch) {
  const auto [width, rows, slices] = size;
  if (width == 0 || rows == 0 || slices == 0) return {};
  if (row_pitch == 0) row_pitch = width;
  if (slice_pitch == 0) slice_pitch = Product(rows, row_pitch);
  const uint64_t slice_span = Offset({width, rows - 1, 0}, row_pitch, 0);
  if (row_pitch < width || (slices > 1 && slice_pitch < slice_span)) return {};

  Region region = Run(Offset(origin, row_pitch, slice_pitch),
                      Offset({width, rows - 1, slices - 1}, row_pitch, slice_pitch));
  if (region.empty() || region.hull_.size() == width * rows * slices) return region;
  region.row_size_ = width;
  region.row_pitch_ = row_pitch;
  region.rows_ = rows;
  region.slice_pitch_ = slices > 1 ? slice_pitch : slice_span;
  return region;
}

uint64_t Region::row_count() const {
  return contiguous() ? 1 : rows_ * ((hull_.size() - 1) / slice_pitch_ + 1);
}

Region Region::Shifted(uint64_t by) const {
  Region shifted = *this;
  shifted.hull_ = {hull_.begin + by, hull_.end + by};
  return shifted;
}

Range Region::RunFrom(uint64_t byte) const {
  if (byte >= hull_.end) return {};
  byte = std::max(byte, hull_.begin);
  if (contiguous()) return {byte, hull_.end};

  uint64_t slice_begin = byte - (byte - hull_.begin) % slice_pitch_;
  uint64_t row = (byte - slice_begin) / row_pitch_;
  if ((byte - slice_begin) % row_pitch_ >= row_size_) ++row;
  if (row >= rows_) {
    row = 0;
    slice_begin += slice_pitch_;
  }
  const uint64_t row_begin = slice_begin + row * row_pitch_;
  return {std::max(byte, row_begin), row_begin + row_size_};
}

std::optional<uint64_t> Region::FirstSharedByte(const Region& other) const {
  for (uint64_t byte = other.hull_.begin;;) {
    const Range mine = RunFrom(byte);
    if (mine.empty()) return std::nullopt;
    const Range theirs = other.RunFrom(mine.begin);
    if (theirs.empty()) return std::nullopt;
    if (theirs.begin < mine.end) return theirs.begin;
    byte = theirs.begin;
  }
}

}  // namespace clsan
