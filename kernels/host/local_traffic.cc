#include "kernels/host/local_traffic.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace clsan::kernels {
namespace {

bool MayDiffer(Who a, Who b) { return a != kNobody && b != kNobody && (a != b || a == kSeveral); }

Who Either(Who a, Who b) { return a == kNobody ? b : b == kNobody || a == b ? a : kSeveral; }

// Whether `who`, which sees a value on some paths, does so on the others that it takes.
bool AlsoSees(Who who, Who on_others, const Present& present) {
  return who != kNobody &&
         (on_others == who || on_others == kSeveral || (who != kSeveral && present[who] == 0));
}

}  // namespace

std::vector<LocalTraffic::Cell>& LocalTraffic::Edit() {
  if (cells_.use_count() > 1) cells_ = std::make_shared<std::vector<Cell>>(*cells_);
  return *cells_;
}

bool LocalTraffic::Touch(size_t index, Who who, Action action, bool fills, bool needs_value) {
  Cell& cell = Edit()[index];
  const bool has_value = cell.sees_value == kSeveral || cell.sees_value == who;
  Who& role = IsAtomic(action) ? cell.atomic : Writes(action) ? cell.writer : cell.reader;
  role = Either(role, who);
  if (Writes(action) && !IsAtomic(action) && fills && cell.sees_value == kNobody)
    cell.sees_value = who;
  const auto clashes = [&](const Who& other) { return &other != &role && MayDiffer(other, who); };
  return (has_value || !needs_value) && !clashes(cell.reader) && !clashes(cell.writer) &&
         !clashes(cell.atomic) && (&role != &cell.writer || role != kSeveral);
}

void LocalTraffic::Fence(uint64_t interval) {
  intervals_ = {interval};
  for (Cell& cell : Edit()) cell = {.sees_value = cell.sees_value == kNobody ? kNobody : kSeveral};
}

bool LocalTraffic::Join(const LocalTraffic& other, const Present& here, const Present& there,
                        absl::FunctionRef<void(size_t)> clash) {
  std::vector<uint64_t> intervals;
  std::ranges::set_union(intervals_, other.intervals_, std::back_inserter(intervals));
  const bool concurrent = intervals.size() < intervals_.size() + other.intervals_.size();
  intervals_ = std::move(intervals);
  if (cells_ == other.cells_) return false;
  const auto disturbs = [](const Cell& a, const Cell& b) {
    return MayDiffer(a.writer, Either(b.writer, Either(b.reader, b.atomic))) ||
           MayDiffer(a.atomic, b.reader);
  };
  bool changed = false;
  std::vector<Cell>& cells = Edit();
  for (size_t index = 0; index < cells.size(); ++index) {
    const Cell a = cells[index], b = (*other.cells_)[index];
    if (a == b) continue;
    if (concurrent && (disturbs(a, b) || disturbs(b, a))) clash(index);
    cells[index] = {Either(a.reader, b.reader), Either(a.writer, b.writer),
                    Either(a.atomic, b.atomic),
                    AlsoSees(a.sees_value, b.sees_value, there)  ? a.sees_value
                    : AlsoSees(b.sees_value, a.sees_value, here) ? b.sees_value
                                                                 : kNobody};
    changed |= cells[index] != a;
  }
  return changed;
}

}  // namespace clsan::kernels
