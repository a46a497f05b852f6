// The path that every kind of command takes: describe it, submit it, forward it.
#ifndef CLSAN_LAYER_ENQUEUE_H_
#define CLSAN_LAYER_ENQUEUE_H_

#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "layer/call.h"
#include "layer/host/passage.h"

namespace clsan {

enum Mode : bool { kRead = false, kWrite = true };

// Takes the queue, the wait list and the event from the call; the hook adds the accesses.
class Enqueue {
 public:
  explicit Enqueue(Call& call) : Enqueue(call, call.argument<cl_command_queue>(0)) {}
  Enqueue(Call& call, cl_command_queue queue);

  Description& description() { return description_; }

  // The command, from the time that Run() has submitted it. Null if its queue is unknown.
  const Ref<Command>& command() const { return command_; }

  // The memory object in the call's argument `index`, if it is alive and its layout is known.
  Memory* memory(int index) const;

  // `region` in the root allocation, given offsets in `memory`. Empty if it lies outside.
  Region Locate(const Memory& memory, const Region& region);

  // The command uses `region` of `memory`, which may be null.
  void Add(Mode mode, Memory* memory, const Region& region);

  // The command may use any part of `memory`.
  void AddWhole(Mode mode, Memory& memory, Basis basis, int argument = -1);
  void AddListed(Mode mode, Basis basis, cl_uint count, const cl_mem* handles);

  // The command uses `layout`, counted from the pointer in the call's argument `index`. That may be
  // the program's own memory, a mapping or SVM.
  void AddPointer(Mode mode, int index, const Region& layout);

  // The command waits for `command`, as for an event in its wait list.
  void AddWait(Ref<const Command> command);

  void Blocks(cl_bool blocking) { description_.blocking = blocking != CL_FALSE; }

  // For a launch. `range` must outlive this.
  void Spans(const Geometry& range) { range_ = &range; }

  // The command may use any of the program's memory.
  void AddAnyHostMemory() { passage().AddAnyMemory(); }

  // For an accepted map, which the driver has put at `addresses`. Returns the program's pointer.
  uint64_t Mapped(const Region& addresses) {
    return passage().Mapped(*description_.opens, addresses);
  }

  // Completes the call's wait list. Submit() does this too.
  void ClearHostMemory();

  // Tells the tracker of the command, for a hook that must act between that and Run().
  void Submit();

  // Returns whether the driver accepted the command. `instead` enqueues it in place of the call.
  bool Run();
  bool Run(absl::FunctionRef<Word()> instead);

 private:
  template <typename Forward>
  bool RunWith(Forward forward);

  bool IsWithin(const Memory& memory, const Region& region);
  Access& AddAccess(Mode mode, Memory& memory);
  [[gnu::cold]] void SettleFindings();

  host::Passage& passage() { return passage_ ? *passage_ : passage_.emplace(call_, description_); }

  Call& call_;
  Description description_;
  const Geometry* range_ = nullptr;
  std::optional<host::Passage> passage_;
  bool cleared_ = false;
  Ref<Queue> queue_;
  Ref<Command> command_;
  ProvisionalFindings findings_;
  absl::InlinedVector<Ref<const Command>, 4> waits_;
};

}  // namespace clsan

#endif  // CLSAN_LAYER_ENQUEUE_H_
