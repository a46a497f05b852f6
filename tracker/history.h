// The unfinished accesses to one allocation.
#ifndef CLSAN_TRACKER_HISTORY_H_
#define CLSAN_TRACKER_HISTORY_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tracker/access.h"
#include "tracker/range_index.h"

namespace clsan {

class History {
 public:
  History();
  ~History();

  // Adds `access`, and appends to `rivals` earlier accesses that do not happen before it and may
  // conflict with it, because one of the two writes and they
  //  - share bytes, or
  //  - go through different objects that overlap, or through different queues, or
  //  - are a mapping and a command on objects that overlap.
  // Where there are many, only some are given. Forgets the finished accesses that it meets.
  void Add(const Access& access, std::vector<Access>& rivals);

  // An access within `bytes`, by a command that the host has not seen complete, that `matches`.
  const Access* FindUnfinished(
      Range bytes,
      absl::FunctionRef<bool(const Access&)> matches = [](const Access&) { return true; });

  bool empty() const { return lanes_.empty(); }
  void Clear();

  // The number of accesses remembered.
  size_t Size();

 private:
  struct Lane;

  [[gnu::noinline]] void AddAmongLanes(const Access& access, std::vector<Access>& rivals);

  RangeIndex<std::unique_ptr<Lane>> lanes_;  // By the extent of their objects.
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_HISTORY_H_
