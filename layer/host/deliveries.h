// Data that the driver puts somewhere else, so that the program's memory can be watched meanwhile.
#ifndef CLSAN_LAYER_HOST_DELIVERIES_H_
#define CLSAN_LAYER_HOST_DELIVERIES_H_

#include <CL/cl.h>

#include <functional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "layer/host/address_space.h"
#include "layer/host/watches.h"
#include "tracker/tracker.h"

namespace clsan::host {

// Beyond these, memory is watched where it is, by watchpoints alone.
inline constexpr uint64_t kLargestCopy = uint64_t{4} << 30;
inline constexpr uint64_t kMostRowsCopied = 1 << 13;

inline constexpr size_t kGatesInPlace = 8;

// How long to wait for a driver to mark a command complete.
enum class Patience : uint8_t { kNone, kShort, kEndless };

// A copy to make, and a watch to lift, once a command has finished.
struct Delivery : Counted {
  Ref<const Command> command;
  Region to;              // Empty if there is nothing to copy.
  uint64_t distance = 0;  // From `to` to where the driver puts the data.
  Pages staging;          // Freed once the driver is done with it.
  Ref<Watch> watch;
  std::function<void()> then;  // Runs after the copy.

 private:
  friend class Deliveries;
  cl_event event_ = nullptr;
  Ref<Delivery> self_;  // While the driver is to call back.
  cl_command_queue fenced_ = nullptr;
  absl::InlinedVector<cl_event, kGatesInPlace> gates_;  // User events, set after the copy.
  std::vector<std::function<void()>> postponed_;
  bool arrived_ = false;
  bool delivered_ = false;
  bool being_asked_ = false;
};

// Data is delivered before the program can learn that its command is complete. What needs no
// protected page is delivered as soon as it arrives, as the driver would have done. Every method
// needs the layer's lock, and may release it.
class Deliveries {
 public:
  Deliveries(Layer& layer, Watches& watches) : layer_(layer), watches_(watches) {}

  bool empty() const { return pending_.empty(); }
  size_t size() const { return pending_.size(); }
  uint64_t staged_bytes() const;

  // Call before the driver gets the command, and after: with a reference to its event that is now
  // this class's, or with null if it was refused.
  void Expect(const Ref<Delivery>& delivery);
  void Follow(const Ref<Delivery>& delivery, cl_event event);

  // For a thread of clsan's own, which asks the driver from time to time; returns whether to go on.
  // A callback would do, but once NVIDIA's driver has made one, small commands stay a third slower.
  // So callbacks serve only where another command waits for the data, and after StopLooking().
  bool LookForArrivals();
  void StopLooking();

  // Call when the host has seen commands complete.
  void DeliverFinished(StackId call);

  // Stops watching, and waits to deliver all that no user event holds back.
  void Settle(StackId call);

  // DeliverFinished() without a call to the driver. What it has not announced comes when it does.
  void Concede(StackId call);

  // If such data is outstanding, runs `action` after its delivery, unlocked, and returns true.
  bool Postpone(std::function<void()> action);

  // `command` is about to use `addresses`. Appends user events for it to wait for, which
  // are set once what is due there has been delivered. The caller releases them.
  void HandOver(const Region& addresses, const Description& command, StackId call,
                std::vector<cl_event>& gates);

  // A user event of `queue`'s context that is set after `delivery`. The caller releases it.
  cl_event GateAfter(const Ref<Delivery>& delivery, cl_command_queue queue);

  // The same for a delivery that is made where a command with these waits would run.
  cl_event GateAfterMarker(const Ref<Delivery>& delivery, cl_command_queue queue,
                           absl::Span<const cl_event> waits);

  // For when commands are no longer followed; neither allocates. Poll() delivers what has arrived.
  // Fence() makes `queue` wait for what its next command, which has these waits, may need.
  void Poll();
  void Fence(cl_command_queue queue, absl::Span<const cl_event> waits);

  // For the child of a fork, to which no driver will call back.
  void Forget() { pending_.clear(); }

 private:
  static void OnArrival(cl_event event, cl_int status, void* state);
  void Look(Delivery& delivery);
  void AskForCallback(Delivery& delivery);
  void UseEvent(Delivery& delivery, absl::FunctionRef<cl_int(cl_event)> status);
  void NoteArrival(Delivery& delivery, cl_int status);
  void Arrive(Delivery& delivery);
  void ReleaseEvent(Delivery& delivery);
  void Await(Delivery& delivery, Patience patience, StackId call);
  void Copy(Delivery& delivery);
  void Deliver(Delivery& delivery, StackId call);
  void ForEachPending(absl::FunctionRef<void(const Ref<Delivery>&)> visit);

  Layer& layer_;
  Watches& watches_;
  std::vector<Ref<Delivery>> pending_;
  bool looks_ = true;
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_DELIVERIES_H_
