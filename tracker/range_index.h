// Values that each span a range, found by overlap.
#ifndef CLSAN_TRACKER_RANGE_INDEX_H_
#define CLSAN_TRACKER_RANGE_INDEX_H_

#include <bit>
#include <map>
#include <memory>
#include <memory_resource>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "tracker/region.h"

namespace clsan {

inline constexpr Range kEverywhere = {0, ~uint64_t{0}};

// What a visitor wants done after it has seen a value.
enum class Visit { kKeep, kErase, kStop, kEraseAndStop };

// Nodes that lay among the driver's blocks would keep malloc from merging those when they are
// freed.
inline std::pmr::memory_resource& TreeNodes() {
  static auto* const pool = new std::pmr::unsynchronized_pool_resource;
  return *pool;
}

// The newest few values sit in a flat list, which is all that most programs ever fill. Older ones
// move to a tree, where a query costs about as much as it finds.
template <typename T>
class RangeIndex {
 public:
  size_t size() const { return recent_.size() + (older_ ? older_->tree.size() : 0); }
  bool empty() const { return recent_.empty() && (!older_ || older_->tree.empty()); }

  void Clear() {
    recent_.clear();
    older_.reset();
  }

  // `range` must not be empty.
  void Insert(Range range, T value) {
    if (recent_.size() == kRecent) SpillOldest();
    recent_.push_back({range, std::move(value)});
  }

  // The latest value inserted that is among the newest few, or null.
  T* Newest() { return recent_.empty() ? nullptr : &recent_.back().value; }

  // The only value, or null if there are more or none.
  T* Only() { return recent_.size() == 1 && !older_ ? &recent_.front().value : nullptr; }

  // Calls `visit(T&) -> Visit` for the values that overlap `query`, the newest few first.
  template <typename Visitor>
  void Overlapping(Range query, Visitor visit) {
    if (Recent(query, visit) && older_) Older(query, visit);
  }

  // The same for the newest few only, in constant time. Returns false if the visitor stopped.
  template <typename Visitor>
  bool Recent(Range query, Visitor&& visit) {
    for (size_t i = recent_.size(); i-- > 0;) {
      if (!recent_[i].range.Overlaps(query)) continue;
      const Visit action = visit(recent_[i].value);
      if (Erases(action)) EraseRecent(i);
      if (Stops(action)) return false;
    }
    return true;
  }

  // Erases the values that are `obsolete` if the index has doubled since it last did so, which
  // costs a constant per insertion.
  template <typename Predicate>
  void Sweep(Predicate obsolete) {
    if (!older_ || older_->tree.size() < older_->sweep_at) return;
    std::erase_if(older_->tree, [&](auto& entry) { return obsolete(entry.second.value); });
    older_->sweep_at = 2 * older_->tree.size() + kRecent;
  }

 private:
  static constexpr size_t kRecent = 8;

  struct Entry {
    Range range;
    T value;
  };

  // Ranges are grouped by the bit width of their size, which bounds how far before a query an
  // overlapping one can begin.
  struct Tree {
    std::pmr::multimap<std::pair<int, uint64_t>, Entry> tree{&TreeNodes()};
    uint64_t widths = 0;
    size_t sweep_at = kRecent;
  };

  static bool Erases(Visit action) {
    return action == Visit::kErase || action == Visit::kEraseAndStop;
  }
  static bool Stops(Visit action) {
    return action == Visit::kStop || action == Visit::kEraseAndStop;
  }

  void EraseRecent(size_t index) {
    std::move(recent_.begin() + index + 1, recent_.end(), recent_.begin() + index);
    recent_.pop_back();
  }

  [[gnu::noinline]] void SpillOldest() {
    if (!older_) older_ = std::make_unique<Tree>();
    const Range range = recent_.front().range;
    const int width = std::bit_width(range.size()) - 1;
    older_->widths |= uint64_t{1} << width;
    older_->tree.emplace(std::pair(width, range.begin), std::move(recent_.front()));
    EraseRecent(0);
  }

  template <typename Visitor>
  [[gnu::noinline]] void Older(Range query, Visitor& visit) {
    auto& tree = older_->tree;
    for (uint64_t widths = older_->widths; widths != 0; widths &= widths - 1) {
      const int width = std::countr_zero(widths);
      const uint64_t reach = ~uint64_t{0} >> (63 - width);
      auto at = tree.lower_bound({width, query.begin > reach ? query.begin - reach : 0});
      while (at != tree.end() && at->first < std::pair(width, query.end)) {
        const Visit action =
            at->second.range.Overlaps(query) ? visit(at->second.value) : Visit::kKeep;
        at = Erases(action) ? tree.erase(at) : std::next(at);
        if (Stops(action)) return;
      }
    }
    if (tree.empty()) older_.reset();
  }

  absl::InlinedVector<Entry, 1> recent_;
  std::unique_ptr<Tree> older_;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_RANGE_INDEX_H_
