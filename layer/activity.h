// Keeps the journal told of what the program is doing, for the story of a crash or a hang.
#ifndef CLSAN_LAYER_ACTIVITY_H_
#define CLSAN_LAYER_ACTIVITY_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "layer/geometry.h"
#include "report/process_reporter.h"
#include "tracker/tracker.h"

namespace clsan {

// Shows this thread as inside a call for as long as it lives.
class CallRecord {
 public:
  // `status` is read at the end.
  CallRecord(ProcessReporter& reporter, const CallSite& call, const int32_t& status)
      : status_(status) {
    journal::Thread* thread = ProcessReporter::thread();
    const journal::CallSite site = reporter.Record(call.function, call.stack);
    if (thread == nullptr) return;
    record_ = &thread->calls[thread->calls_made % thread->calls.size()];
    *record_ = {site};
    ++thread->calls_made;
  }

  ~CallRecord() {
    if (record_ == nullptr) return;
    record_->status = status_;
    record_->returned = 1;
  }

 private:
  journal::Call* record_ = nullptr;
  const int32_t& status_;
};

// The unfinished commands, live mappings and waits. Its methods need the layer's lock.
class Activity {
 public:
  explicit Activity(ProcessReporter& reporter) : reporter_(reporter) {}

  // Call before the driver sees the command, and after. `range` may be null.
  void Submitted(const Command& command, const Description& description, const Geometry* range);
  void Answered(const Command& command, const Description& description);

  // Call when commands may have become done, or a user event was set.
  void Refresh();

  // These bracket this thread's wait. `target` must stay in place between them.
  void BeginWait(const Clock& target);
  void EndWait(const Clock& target);

  // For the child of a fork, which has its own journal.
  void Forget();

 private:
  // Most slots keep the oldest commands, where a hang is likeliest. The rest are a ring.
  static constexpr size_t kRing = 8;
  static_assert(journal::kCommands == 64);

  // Not the command itself, which would have left the cache by the time its slot is reused.
  struct Slot {
    Tick position;
    Ref<const Chain> gate;
  };

  journal::FixedPart& fixed() {
    return *(fixed_ != nullptr ? fixed_ : fixed_ = &reporter_.fixed_part());
  }
  size_t TakeSlot();
  void FreeSlot(size_t slot);
  void OpenMapping(const Command& map, const Mapping& mapping);
  void CloseMapping(uint64_t map_number);

  template <typename Visitor>
  void ForEachSlot(Visitor visit);

  ProcessReporter& reporter_;
  journal::FixedPart* fixed_ = nullptr;
  std::array<Slot, journal::kCommands> slots_;
  uint64_t used_ = 0;  // A bit for each slot.
  size_t ring_position_ = 0;
  Tick evicted_;                                    // Of the latest command to lose its slot.
  absl::flat_hash_map<uint64_t, size_t> mappings_;  // Slots, by the number of the map.
  std::vector<std::pair<const Clock*, journal::Wait*>> waits_;
};

}  // namespace clsan

#endif  // CLSAN_LAYER_ACTIVITY_H_
