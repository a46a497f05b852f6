// The host memory that is being watched, and what becomes of an access to it.
#ifndef CLSAN_LAYER_HOST_WATCHES_H_
#define CLSAN_LAYER_HOST_WATCHES_H_

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "layer/host/trap.h"
#include "rules/host_memory.h"
#include "tracker/range_index.h"

namespace clsan {
struct Layer;
}

namespace clsan::host {

// A claim, and the means of noticing its first breach.
struct Watch : Counted {
  Claim claim;
  Trap::Plan plan;
  bool active = false;

  // Runs once the memory is open to the program, before a thread that hit it goes on.
  std::function<void(bool memory_is_gone)> on_lift;

  // Takes an access instead of the rules, if it returns true.
  std::function<bool(const HostAccess&)> on_access;

 private:
  friend class Watches;
  Trap trap_;
  std::optional<uint64_t> checksum_;  // Of the bytes outside the protected pages.
};

// Needs the layer's lock throughout. A thread of its own reports the hits, and looks for the
// arrival of deliveries.
class Watches {
 public:
  explicit Watches(Layer& layer) : layer_(layer) {}

  bool empty() const { return by_address_.empty(); }

  // `plan.bytes` defaults to the claim's addresses.
  Ref<Watch> Add(Claim claim, Trap::Plan plan);

  // Ends a watch, first reporting what it has seen. `noticed_at` is the call in progress.
  void Lift(Watch& watch, StackId noticed_at, bool memory_is_gone = false);

  // Ends a watch without a word.
  void Drop(Watch& watch);

  std::vector<Ref<Watch>> Overlapping(const Region& addresses);

  // A quick test. If it says no, Overlapping() would find nothing.
  bool MayOverlap(Range addresses) const {
    return !empty() && !unwatched_[0].Covers(addresses) && !unwatched_[1].Covers(addresses);
  }

  // Overwrites the watch's bytes outside its protected pages with those `distance` further on,
  // unseen by the watch.
  void CopyAround(Watch& watch, uint64_t distance);

  // Starts the thread, which also gets slow preparations out of the program's way.
  void StartReporter();
  bool has_reporter() const { return has_reporter_; }

  void LiftAll();

  // Ends all watches without a word, an allocation or their `on_lift`.
  void DisarmAll();

  void AfterForkInChild();

 private:
  std::optional<uint64_t> ChecksumOf(const Watch& watch) const;
  void CheckContents(Watch& watch, StackId noticed_at);
  bool Report(Watch& watch, const Hit& hit);
  void Report(Watch& watch, const HostAccess& access);
  void End(Watch& watch, bool memory_is_gone);
  void ReportHits();

  Layer& layer_;
  RangeIndex<Ref<Watch>> by_address_;
  std::array<Range, 2> unwatched_;  // The latest searches that found nothing.
  bool has_reporter_ = false;
  bool lifts_at_exit_ = false;
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_WATCHES_H_
