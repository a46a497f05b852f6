// A set of bytes: one run, or the evenly spaced rows of a rect or image command.
#ifndef CLSAN_TRACKER_REGION_H_
#define CLSAN_TRACKER_REGION_H_

#include <array>
#include <cstdint>
#include <optional>

namespace clsan {

// The half-open interval [begin, end).
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool Overlaps(Range other) const { return begin < other.end && other.begin < end; }
  bool Covers(Range other) const { return begin <= other.begin && other.end <= end; }
  bool Contains(uint64_t byte) const { return begin <= byte && byte < end; }
  bool operator==(const Range&) const = default;
};

class Region {
 public:
  using Triple = std::array<uint64_t, 3>;

  // Far above any real offset or address, and low enough that sums of a few cannot overflow.
  static constexpr uint64_t kLimit = uint64_t{1} << 58;

  Region() = default;
  Region(Range run) : hull_(run) {}

  // These give an empty region for numbers that overflow, or for rows or slices that run into
  // each other. A pitch of zero means tightly packed.
  static Region Run(uint64_t begin, uint64_t size) {
    return begin < kLimit && size < kLimit ? Range{begin, begin + size} : Range{};
  }
  static Region Rect(Triple origin, Triple size, uint64_t row_pitch, uint64_t slice_pitch);

  // From the first byte to the last, gaps included.
  Range hull() const { return hull_; }
  bool empty() const { return hull_.empty(); }
  bool contiguous() const { return row_size_ == 0; }
  uint64_t row_size() const { return contiguous() ? hull_.size() : row_size_; }
  uint64_t row_count() const;

  Region Shifted(uint64_t by) const;

  // The rest of the row that holds `byte`, else the next row, else an empty range.
  Range RunFrom(uint64_t byte) const;

  bool Contains(uint64_t byte) const { return RunFrom(byte).Contains(byte); }
  std::optional<uint64_t> FirstSharedByte(const Region& other) const;
  bool Overlaps(const Region& other) const { return FirstSharedByte(other).has_value(); }

  // May say no for a strided region that does cover `other`.
  bool Covers(const Region& other) const {
    return contiguous() ? hull_.Covers(other.hull_) : *this == other;
  }

  template <typename Visitor>
  void ForEachRun(Visitor visit) const {
    for (Range run = RunFrom(hull_.begin); !run.empty(); run = RunFrom(run.end)) visit(run);
  }

  bool operator==(const Region&) const = default;

 private:
  Range hull_;
  uint64_t row_size_ = 0;  // Zero for one run.
  uint64_t row_pitch_ = 0;
  uint64_t rows_ = 0;  // In a slice.
  uint64_t slice_pitch_ = 0;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_REGION_H_
