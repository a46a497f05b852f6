// One command's passage through the host-memory checks.
#ifndef CLSAN_LAYER_HOST_PASSAGE_H_
#define CLSAN_LAYER_HOST_PASSAGE_H_

#include <vector>

#include "absl/container/inlined_vector.h"
#include "layer/call.h"
#include "layer/host/host_memory.h"

namespace clsan::host {

// A watched transfer is *staged*: the driver gets a block of clsan's, so that every access to the
// program's memory is the program's. All three steps may release the lock.
class Passage {
 public:
  Passage(Call& call, Description& description)
      : call_(call), host_(call.layer().host), description_(description) {}

  // Whether a command concerns host memory other than through its pointers.
  static bool IsNeeded(const Description& description);

  // The command uses `addresses`, through the pointer in the call's argument `index`.
  // `backed` is the object whose memory they are, unless that is mapped there.
  void AddPointer(int index, const Region& addresses, bool write, const Memory* backed);

  // It may use any memory of the program's, as a native kernel may.
  void AddAnyMemory() { uses_any_memory_ = true; }

  // Before the tracker has the command: gives the driver the memory that it needs, and chooses what
  // to watch. This may add to the call's wait list.
  void Clear();

  // Before the driver has it: starts the watches. This may replace the call's pointers and event.
  void Begin(Command& command);

  // After the driver has answered. A map gives the driver's addresses, and gets the program's
  // pointer.
  void End(Command& command, bool accepted);
  uint64_t Mapped(Mapping& mapping, const Region& addresses);

 private:
  struct Pointer {
    int index;
    Region addresses;
    bool write;
    bool backed;
    bool usable = true;   // The memory is all there.
    bool in_use = false;  // By the driver, in a way that a watch would take for a hazard.
    uint32_t use = 0;     // From the sampler, if it is to be watched.
  };

  cl_command_queue queue() const {
    return FromWord<cl_command_queue>(ToWord(description_.queue->handle));
  }

  void ClearAddresses(const Region& addresses, bool write, bool is_pointer);
  [[gnu::noinline]] void LiftWatches(const Region& addresses, bool write, bool is_pointer);
  [[gnu::noinline]] void ClearRoot(const Memory& memory, bool write);
  [[gnu::noinline]] void ClearObjects();
  void ClearPointer(Pointer& pointer);
  [[gnu::noinline]] void ClearUnmap(const Mapping& mapping);
  [[gnu::cold]] void CopyBeforeUnmap(const Ref<Delivery>& copy);
  [[gnu::cold]] void WaitForGates();
  [[gnu::noinline]] void NoteUses(const Command& command);
  void Sample();
  void Choose(Pointer& pointer);
  [[gnu::cold]] void BeginWatches(Command& command);
  [[gnu::cold]] void EndWatches(Command& command, bool accepted);
  void Stage(Pointer& pointer, Command& command);
  Claim ClaimOf(const Pointer& pointer, const Command& command) const;
  void AskForEvent();
  cl_event TakeEvent();

  Call& call_;
  HostMemory& host_;
  Description& description_;
  absl::InlinedVector<Pointer, 2> pointers_;
  bool uses_any_memory_ = false;
  bool own_transfer_ = false;
  bool uses_objects_on_host_ = false;
  bool watches_ = false;  // The sampler has chosen a pointer or the map.
  uint32_t map_use_ = 0;

  std::vector<cl_event> gates_;
  std::vector<cl_event> wait_list_;
  std::vector<Ref<Delivery>> deliveries_;
  cl_event own_event_ = nullptr;
  cl_event map_event_ = nullptr;
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_PASSAGE_H_
