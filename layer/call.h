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
  Tracker& tracker() const { return layer_.tracker; }
  const cl_icd_dispatch& driver() const { return layer_.driver; }

  template <typename T>
  T argument(int index) const {
    return FromWord<T>(arguments_[index]);
  }

  // Changes what Forward() passes on.
  template <typename T>
  void Replace(int index, T value) {
    arguments_[index] = ToWord(value);
  }

  // The live object for a handle argument, or null. Valid until the lock is first released.
  template <typename T = Object>
  T* object(int index) const {
    return static_cast<T*>(objects_[index]);
  }

  // The events in the wait list that the driver is about to get.
  absl::Span<const cl_event> wait_list() const;

  CallSite site() const { return {function_.name, stack_}; }
  ThreadCall by() const { return {site(), thread_.number}; }

  // The live object with this handle, or null. Reports a dead one.
  Object* Use(ObjectKind kind, const void* handle);

  // What the function `enqueue` would do with these arguments. Nothing is enqueued.
  Description Describe(const Function& enqueue, Word* arguments);

  // Where the description goes, in a call that is only imagined for Describe(); else null.
  Description* described() const { return described_; }

  // Passes the call on, once. Returns whether it succeeded.
  bool Forward();

  // The same, but `instead` does the call's work and returns its result.
  bool Forward(absl::FunctionRef<Word()> instead);

  template <typename Action>
  auto Unlocked(Action action) {
    return layer_.Unlocked(action);
  }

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

  Call(Layer& layer, const Function& function, Word* arguments, StackId stack)
      : layer_(layer), function_(function), arguments_(arguments), stack_(stack) {}

  void Run();
  void UseHandles();
  [[gnu::cold]] void ReportStale(const Object& object);
  [[gnu::cold]] void ReportFailure();
  std::string Print(int index) const;

  template <typename Action>
  bool ForwardTo(Action action);

  Layer& layer_;
  const Function& function_;
  ThreadState& thread_ = ThreadState::Get();
  Word* arguments_;
  std::array<Object*, kMaxParameters> objects_;
  StackId stack_;
  Description* described_ = nullptr;
  Word result_ = 0;
  cl_int error_ = CL_SUCCESS;
  bool forwarded_ = false;
  bool explained_ = false;
  std::unique_ptr<std::string> fault_;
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

}  // namespace clsan

#endif  // CLSAN_LAYER_CALL_H_
