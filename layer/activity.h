// Keeps the journal told of what the program is doing, for the story of a crash or a hang.
#ifndef CLSAN_LAYER_ACTIVITY_H_
#define CLSAN_LAYER_ACTIVITY_H_

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "layer/geometry.h"
#include "report/process_reporter.h"
#include "tracker/tracker.h"

namespace clsan {

// Shows this thread as inside a call for as long as it lives.
class CallRecord {
 public:
  // `thread` may be null. `status` is read at the end.
  CallRecord(journal::Thread* thread, journal::CallSite site, const int32_t& status)
      : status_(status) {
    if (thread == nullptr) return;
    const uint32_t made = thread->calls_made;
    record_ = &thread->calls[made % thread->calls.size()];
    *record_ = std::bit_cast<journal::Call>(std::array{std::bit_cast<uint64_t>(site), uint64_t{0}});
    thread->calls_made = made + 1;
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
  void Answered(const Command& command, const Description& description) {
    if (command.failed) return Refused(command);
    if (description.opens) OpenMapping(command, *description.opens);
    if (description.closes) CloseMapping(*description.closes);
  }

  // Call when commands may have become done, or a user event was set.
  void Refresh();

  // These bracket the wait of `thread`, which may be null. `target` must stay in place meanwhile.
  void BeginWait(journal::Thread* thread, const Clock& target);
  void EndWait(const Clock& target);

  bool has_unfinished_launch();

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
    uint64_t kernel = 0;  // The number of the kernel whose name its record still has.
  };

  journal::FixedPart& fixed() {
    return *(fixed_ != nullptr ? fixed_ : fixed_ = &reporter_.fixed_part());
  }
  size_t TakeSlot();
  void FreeSlot(size_t slot);
  [[gnu::cold]] void Refused(const Command& command);
  [[gnu::noinline]] void OpenMapping(const Command& map, Mapping& mapping);
  [[gnu::noinline]] void CloseMapping(const Mapping& mapping);

  template <typename Visitor>
  void ForEachSlot(Visitor visit);

  ProcessReporter& reporter_;
  journal::FixedPart* fixed_ = nullptr;
  std::array<Slot, journal::kCommands> slots_;
  uint64_t used_ = 0;  // A bit for each slot.
  size_t ring_position_ = 0;
  Tick evicted_;  // Of the latest command to lose its slot.
  size_t listed_mappings_ = 0;
  std::vector<std::pair<const Clock*, journal::Wait*>> waits_;
};

}  // namespace clsan

#endif  // CLSAN_LAYER_ACTIVITY_H_
