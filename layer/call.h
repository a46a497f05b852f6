// One OpenCL call on its way through the layer.
#ifndef CLSAN_LAYER_CALL_H_
#define CLSAN_LAYER_CALL_H_

#include <array>
#include <memory>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "layer/function.h"
#include "layer/layer.h"
#include "support/ask.h"

namespace clsan {

// Checks the call's handles, runs the function's hook, and reports a failure. `frame` is the entry
// point's __builtin_dwarf_cfa(). This is the way in for every function.
Word Dispatch(const Function& function, Word* arguments, const void* frame);

// A hook runs with the layer's lock held, except inside Forward() and Unlocked(). The program's
// callbacks and other threads run then, so hold a Ref to what is needed afterwards.
class Call {
 public:
  const Function& function() const { return function_; }
  Layer& layer() const { return layer_; }
  Tracker& tracker() const { return tracker_; }
  const cl_icd_dispatch& driver() const { return layer_.driver; }

  template <typename T>
  T argument(int index) const {
    return FromWord<T>(arguments_[index]);
  }

  // Changes what Forward() passes on.
  template <typename T>
  void Replace(int index, T value) {
    if ((replaced_ >> index & 1) == 0) originals_[index] = arguments_[index];
    replaced_ |= 1U << index;
    arguments_[index] = ToWord(value);
  }

  // The live object for a handle argument, or null. Valid until the lock is first released.
  template <typename T = Object>
  T* object(int index) const {
    return static_cast<T*>(objects_[index]);
  }

  // The events in the wait list that the driver is about to get.
  absl::Span<const cl_event> wait_list() const { return WaitListOf(function_, arguments_); }

  const CallSite& site() const { return by_.call; }
  const ThreadCall& by() const { return by_; }

  void Count(Counter counter) const { layer_.reporter.Count(counter, thread_); }

  ThreadState& thread() const { return thread_; }

  // The live object with this handle, or null. Reports a dead one.
  Object* Use(ObjectKind kind, const void* handle) {
    return Use(tracker().objects().Find(kind, handle));
  }
  Object* Use(Object* found) {
    return found == nullptr || found->references > 0 ? found : UseStale(*found);
  }

  // What the function `enqueue` would do with these arguments. Nothing is enqueued.
  Description Describe(const Function& enqueue, Word* arguments);

  // Where the description goes, in a call that is only imagined for Describe(); else null.
  Description* described() const { return described_; }

  template <typename Action>
  auto Unlocked(Action action) {
    return layer_.Unlocked(action);
  }

  // Passes the call on, once. Returns whether it succeeded.
  [[gnu::always_inline]] bool Forward() {
    if (function_.error_out >= 0) return ForwardWithErrorOut();
    return Answered(Unlocked([this] { return function_.invoke(function_.target, arguments_); }));
  }

  // The same, for a function that returns its error code; but `instead` does the call's work.
  bool Forward(absl::FunctionRef<Word()> instead) { return Answered(Unlocked(instead)); }

  // For a hook that has the call's work done in another way, and may fail after that: sets the flag
  // as soon as the driver has the work, and the call then counts as having succeeded.
  bool* forwarded_flag() { return &forwarded_; }

  template <typename T>
  T result() const {
    return FromWord<T>(result_);
  }
  void ReplaceResult(const void* result) { result_ = ToWord(result); }

  cl_int error() const { return error_; }

  // If the call fails, says what exactly was wrong with it.
  void Blame(std::string fault) {
    if (!fault_) fault_ = std::make_unique<std::string>(std::move(fault));
  }

  // If the call fails, another finding has already said why.
  void MarkExplained() { explained_ = true; }

 private:
  friend Word Dispatch(const Function& function, Word* arguments, const void* frame);

  Call(Layer& layer, const Function& function, Word* arguments, ThreadState& thread, StackId stack)
      : layer_(layer),
        tracker_(layer.tracker),
        function_(function),
        thread_(thread),
        arguments_(arguments),
        by_{{function.name, stack}, thread.number()} {}

  void UseHandles(const Function& function, const Word* arguments, const Objects& objects);
  [[gnu::cold]] Object* UseStale(Object& object);
  [[gnu::cold]] void ReportFailure();
  [[gnu::cold]] void FinishUnchecked();
  std::string Print(int index) const;

  [[gnu::noinline]] bool ForwardWithErrorOut();

  bool Answered(Word result) {
    result_ = result;
    forwarded_ = true;
    error_ = function_.result == Type::kInt ? static_cast<cl_int>(result) : CL_SUCCESS;
    return error_ == CL_SUCCESS;
  }

  Layer& layer_;
  Tracker& tracker_;
  const Function& function_;
  ThreadState& thread_;
  Word* arguments_;
  ThreadCall by_;
  std::array<Object*, kMaxParameters> objects_;
  std::array<Word, kMaxParameters> originals_;  // Of the arguments with a bit in `replaced_`.
  Description* described_ = nullptr;
  std::unique_ptr<std::string> fault_;
  Word result_ = 0;
  cl_int error_ = CL_SUCCESS;
  bool forwarded_ = false;
  bool explained_ = false;
  uint16_t replaced_ = 0;
};

// Calls `kHook(call, arguments...)` with as many of the call's arguments as it takes.
template <auto kHook>
void WithArguments(Call& call) {
  [&]<typename... Parameters>(void (*)(Call&, Parameters...)) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      kHook(call, call.argument<Parameters>(I)...);
    }(std::index_sequence_for<Parameters...>());
  }(kHook);
}

// Makes `kHook` the hook of these functions.
template <auto kHook, typename... Apis>
void Hook(Apis... apis) {
  ((FunctionOf(apis).hook = WithArguments<kHook>), ...);
}

// Makes `kHook(call, arguments...)` run after the hook that the function has already.
template <Api kApi, auto kHook>
void HookAfter() {
  static void (*const previous)(Call&) = FunctionOf(kApi).hook;
  FunctionOf(kApi).hook = [](Call& call) {
    if (previous != nullptr) previous(call);
    WithArguments<kHook>(call);
  };
}

}  // namespace clsan

#endif  // CLSAN_LAYER_CALL_H_
