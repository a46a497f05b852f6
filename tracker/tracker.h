// The model of a running OpenCL program. It calls no driver and prints nothing.
#ifndef CLSAN_TRACKER_TRACKER_H_
#define CLSAN_TRACKER_TRACKER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "tracker/conflicts.h"
#include "tracker/objects.h"
#include "tracker/observer.h"
#include "tracker/range_index.h"

namespace clsan {

// What every kind of enqueue call is turned into.
struct Description {
  ThreadCall by;
  Queue* queue = nullptr;
  Ordering ordering = Ordering::kWork;
  bool blocking = false;
  bool is_batch = false;  // Its accesses are those of many commands, with an order of their own.
  absl::InlinedVector<const Command*, 4> waits;
  absl::InlinedVector<Access, 4> accesses;  // Without their `command`.

  const Kernel* kernel = nullptr;
  bool awaits_footprints = false;
  uint64_t shape = 0;

  Ref<Mapping> opens;   // Needs its memory, region and flags.
  Ref<Mapping> closes;  // From Tracker::FindMapping().

  // Set by Submit() for Cancel(): the queue's clocks before a wait list changed them.
  std::optional<std::pair<Clock, Clock>> previous_clocks;
};

// A call that a programmer may take for more synchronisation than it gives.
struct SyncAttempt {
  enum class Kind : uint8_t { kFlush, kBarrier, kMarker, kFinish, kEventWait, kBlocking, kPoll };

  Kind kind = Kind::kFlush;
  CallSite call;
  uint64_t queue_number = 0;
  uint64_t after_command = 0;  // The number of the latest command at the time.
};

// Commands are submitted before the driver sees them, so that a crash or a hang inside it cannot
// hide a finding. Not thread-safe.
class Tracker {
 public:
  explicit Tracker(Observer& observer);
  ~Tracker();

  Objects& objects() { return objects_; }
  Observer& observer() { return observer_; }

  // --- Memory

  // The pseudo-object for accesses to the program's own memory.
  Memory& host() { return *host_; }

  // Records that `memory`, a root, lives at `addresses`.
  void SetBacking(Memory& memory, Range addresses);

  // The live root that lives at all of `addresses`, or null.
  Memory* FindBacked(Range addresses);

  // A live root that lives at some of `addresses`, or null.
  Memory* AnyBacked(Range addresses);

  // --- Commands

  Ref<Command> Submit(Description& description);

  // Takes back a command that the driver refused.
  [[gnu::cold]] void Cancel(Description& description, Command& command);

  // Judges two accesses of commands that are not submitted, such as those of a command buffer.
  void Compare(const Access& earlier, const Access& later);

  // `footprints` is empty if the launch was not measured after all.
  void SetFootprints(Command& launch, std::vector<Footprint> footprints);

  // The last few commands, oldest first.
  std::vector<const Command*> RecentCommands() const;

  // --- Mappings

  // Records what a map returned: the driver's addresses, and the pointer the program gets.
  void SetMapped(Mapping& mapping, const Region& host, uint64_t pointer);

  // The open mapping that an unmap of `pointer` would close. If there is none, says so to the
  // observer and returns null.
  Mapping* FindMapping(const Description& unmap, Memory& memory, uint64_t pointer);

  // An open mapping that the driver placed over `addresses`, or null.
  const Mapping* MappingAt(Range addresses);

  // --- Events and waits

  Event& AddUserEvent(const void* handle, const CallSite& call, Object* context);
  void SetUserEvent(const Event& event, bool failed);

  // Stands for an event that was made out of sight: it follows everything enqueued so far.
  [[gnu::cold]] Ref<const Command> UnknownEvent();

  // Call before the host blocks on `target`, once the queues that the call flushes are flushed.
  void BeginWait(const ThreadCall& wait, const Clock& target);

  void NoteSyncAttempt(SyncAttempt::Kind kind, const CallSite& call, const Queue* queue) {
    sync_attempt_ = {kind, call, queue != nullptr ? queue->number : 0, commands_};
  }

  // The latest such call since `command` was enqueued, or null.
  const SyncAttempt* SyncAttemptAfter(const Command& command) const {
    return sync_attempt_.after_command >= command.number ? &sync_attempt_ : nullptr;
  }

  // --- At exit

  // Reports the objects and mappings that are left.
  void ReportLeft();

  // Judges the conflicts that still await a footprint. Returns how many were ever dropped unjudged.
  uint64_t JudgeRemaining();

 private:
  void Record(const Access& access);
  [[gnu::cold]] void JudgeRivals(const Access& access);
  [[gnu::noinline]] void CheckOwnAccesses(const Description& description);
  [[gnu::noinline]] void TrackContents(absl::Span<const Access> accesses);
  [[gnu::noinline]] void CheckBacking(const Access& access);
  [[gnu::noinline]] void Open(Mapping& mapping, const Command& map);
  [[gnu::noinline]] void Close(Mapping& mapping, const Command& unmap);
  void List(Mapping& mapping);
  void Unlist(Mapping& mapping);
  void OnDeath(Object& object);

  Observer& observer_;
  Objects objects_;
  ConflictJudge judge_;
  Ref<Memory> host_ = Ref<Memory>::Make();
  RangeIndex<Memory*> backed_;
  RangeIndex<const Mapping*> mapped_;  // Open mappings, by the driver's addresses.

  uint64_t commands_ = 0;
  std::array<Ref<const Command>, 16> recent_;
  SyncAttempt sync_attempt_;
  std::vector<Access> rivals_;  // Scratch.
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_TRACKER_H_
