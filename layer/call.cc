#include "layer/call.h"

#include <bit>
#include <exception>
#include <mutex>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "layer/bypass.h"
#include "layer/python.h"
#include "rules/wording.h"

namespace clsan {
namespace {

[[gnu::always_inline]] inline StackId StackOf(Layer& layer, const Function& function,
                                              const void* frame, ThreadState& thread) {
  try {
    const StackId stack = CaptureStack(frame, thread);
    if (layer.runs_python && function.is_shown) [[unlikely]]
      return python::Stack(stack);
    return stack;
  } catch (const std::bad_alloc&) {
    const std::lock_guard lock(layer.mutex);
    layer.GiveUp();
    return StackId::kNone;
  }
}

}  // namespace

// The arguments are the call's own, which the compiler would otherwise load again and again.
inline void Call::UseHandles(const Function& function, const Word* arguments,
                             const Objects& objects) {
  for (uint32_t handles = function.handles; handles != 0; handles &= handles - 1) {
    const size_t index = std::countr_zero(handles);
    objects_[index] =
        Use(objects.Find(KindOf(function.types[index]), FromWord<const void*>(arguments[index])));
  }
}

Word Dispatch(const Function& function, Word* arguments, const void* frame) {
  ThreadState& thread = ThreadState::Get();
  Layer& layer = Layer::Get();
  Call call(layer, function, arguments, thread, StackOf(layer, function, frame, thread));
  thread.open_calls = thread.open_calls + 1;
  {
    std::lock_guard lock(layer.mutex);
    try {
      if (layer.checking) {
        layer.reporter.Count(Counter::kCalls, thread);
        const CallRecord record(
            thread.journal, layer.reporter.Record(function.name, call.site().stack), call.error_);
        call.UseHandles(function, arguments, layer.tracker.objects());
        if (function.hook != nullptr) function.hook(call);
        if (!call.forwarded_) call.Forward();
        if (call.error_ != CL_SUCCESS && !call.explained_) call.ReportFailure();
      }
    } catch (const std::bad_alloc&) {
      layer.GiveUp();
    }
    if (!layer.checking) [[unlikely]]
      call.FinishUnchecked();
  }
  thread.open_calls = thread.open_calls - 1;
  return call.result_;
}

void Call::FinishUnchecked() {
  if (!forwarded_) {
    for (int index = 0; index < function_.arity; ++index) {
      if ((replaced_ >> index & 1) != 0) arguments_[index] = originals_[index];
    }
    result_ = Bypass(layer_, function_, arguments_);
  }
  ReturnMemory(layer_);
}

Description Call::Describe(const Function& enqueue, Word* arguments) {
  Description description;
  Call imagined(layer_, enqueue, arguments, thread_, site().stack);
  imagined.described_ = &description;
  imagined.UseHandles(enqueue, arguments, tracker_.objects());
  enqueue.hook(imagined);
  return description;
}

Object* Call::UseStale(Object& object) {
  // A handle from a query or a callback may be looked at, and retained, while its object exists.
  const absl::string_view name = function_.name;
  if (object.alive() && (absl::StartsWith(name, "clGet") || absl::StartsWith(name, "clRetain")))
    return &object;
  const bool is_release = absl::StartsWith(name, "clRelease");
  layer_.rules.OnStaleUse({.object = object, .call = site(), .is_release = is_release});
  explained_ |= is_release || !object.alive();
  return object.alive() ? &object : nullptr;
}

// Some drivers leave the code unwritten when they succeed, and some return a handle when they fail.
bool Call::ForwardWithErrorOut() {
  constexpr cl_int kUnwritten = 1;
  cl_int code = kUnwritten;
  Word& error_out = arguments_[function_.error_out];
  const Word programs_code = std::exchange(error_out, ToWord(&code));
  result_ = Unlocked([this] { return function_.invoke(function_.target, arguments_); });
  forwarded_ = true;
  error_out = programs_code;
  if (code == kUnwritten) return true;
  if (programs_code != 0) *FromWord<cl_int*>(programs_code) = code;
  error_ = code;
  return code == CL_SUCCESS;
}

std::string Call::Print(int index) const {
  const Type type = function_.types[index];
  const Word word = arguments_[index];
  if (type == Type::kInt) return absl::StrCat(static_cast<cl_int>(word));
  if (type == Type::kUint) return absl::StrCat(static_cast<cl_uint>(word));
  if (type == Type::kUlong) return absl::StrCat(word);
  if (word == 0) return "NULL";
  if (type == Type::kString) return absl::StrCat("\"", argument<const char*>(index), "\"");
  if (IsHandle(type)) {
    const Object* object = tracker().objects().Find(KindOf(type), argument<const void*>(index));
    if (object != nullptr) return Name(*object);
  }
  return NameAddress(word);
}

void Call::ReportFailure() {
  FailedCall failure{.call = site(), .code = error_, .fault = fault_ ? *fault_ : ""};
  int index = 0;
  for (absl::string_view name : absl::StrSplit(function_.parameter_names, ' ', absl::SkipEmpty())) {
    if (index != function_.error_out)
      failure.arguments.push_back({std::string(name), Print(index)});
    ++index;
  }
  layer_.rules.OnFailedCall(failure);
}

}  // namespace clsan
