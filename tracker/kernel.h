// A kernel's arguments, and which threads set and launched them.
#ifndef CLSAN_TRACKER_KERNEL_H_
#define CLSAN_TRACKER_KERNEL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "tracker/memory.h"
#include "tracker/object.h"

namespace clsan {

class Observer;

// A call, and the thread that made it. Threads count from 1.
struct ThreadCall {
  CallSite call;
  uint32_t thread = 0;
};

// What is known of a kernel's parameter before it runs.
struct Parameter {
  std::string name;  // Empty if unknown.
  bool may_read = true;
  bool may_write = true;
  Basis basis = Basis::kGuess;
  bool atomic = false;  // The source has an atomic operation on it.
};

// A value as the program gave it. Nearly all have 4 or 8 bytes, and are handled as one word.
class ArgumentBytes {
 public:
  const char* data() const {
    return size_ <= sizeof word_ ? reinterpret_cast<const char*>(&word_) : wide_.data();
  }
  size_t size() const { return size_; }

  // The bytes as a little-endian number; zero if there are more than 8.
  uint64_t word() const { return word_; }

  // Returns whether that changed them.
  bool Assign(absl::Span<const char> value);

 private:
  uint64_t word_ = 0;
  size_t size_ = 0;
  std::string wide_;
};

struct Argument {
  enum class Kind : uint8_t { kUnset, kBytes, kLocal, kSvmPointer };

  Kind kind = Kind::kUnset;
  ArgumentBytes bytes;  // A value, a handle or an SVM pointer.
  uint64_t size = 0;
  Ref<Object> object;  // The memory object, SVM block or sampler that the bytes name.

  ThreadCall set;
  bool launched = false;
  ThreadCall displaced;  // Another thread's value that this one replaced before its launch.

  Memory* memory() const {
    const bool is_memory = object && object->kind != ObjectKind::kSampler;
    return is_memory ? static_cast<Memory*>(object.get()) : nullptr;
  }
};

// One thread launched a kernel with an argument that another thread had just changed.
struct ArgumentClash {
  uint32_t index = 0;
  ThreadCall launch;
  ThreadCall own_set;  // The launching thread's, if it made one.
  ThreadCall foreign_set;
  bool simultaneous = false;  // The change came while the launch call was running.
};

struct Kernel : Object {
  static constexpr ObjectKind kKind = ObjectKind::kKernel;

  // `value` is empty for local memory.
  void Set(uint32_t index, Argument::Kind kind, absl::Span<const char> value, uint64_t size,
           Object* object, const ThreadCall& by, Observer& observer);

  // These bracket a launch call.
  void BeginLaunch(const ThreadCall& by, Observer& observer);
  void EndLaunch(uint32_t thread);

  std::string name;
  std::vector<Argument> arguments;
  std::vector<Parameter> parameters;      // As many, from the first launch on.
  std::vector<Ref<Memory>> indirect_svm;  // CL_KERNEL_EXEC_INFO_SVM_PTRS.
  uint32_t creator_thread = 0;
  bool shared = false;  // Another thread has used it, or may be about to.
  int launches_held_back = 0;

 private:
  [[gnu::noinline]] void CheckSet(uint32_t index, bool changed, const ThreadCall& by,
                                  Observer& observer);
  [[gnu::noinline]] void CheckLaunch(const ThreadCall& by, Observer& observer);

  bool has_visitors_ =
      false;  // A thread other than its creator has set an argument or launched it.
  bool launched_by_creator_ = false;
  std::vector<ThreadCall> launching_;
  absl::InlinedVector<uint32_t, 2> launchers_;  // Other than its creator.

  // Counts once the other thread launches too: one that only sets arguments may be a helper.
  std::optional<ArgumentClash> suspected_;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_KERNEL_H_
