#include "layer/call.h"

#include <bit>
#include <exception>
#include <mutex>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "layer/python.h"
#include "rules/wording.h"

namespace clsan {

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
  StackId stack = CaptureStack(frame, thread);
  Layer& layer = Layer::Get();
  if (layer.runs_python && function.is_shown) [[unlikely]]
    stack = python::Stack(stack);
  Call call(layer, function, arguments, thread, stack);
  thread.open_calls = thread.open_calls + 1;
  {
    std::lock_guard lock(layer.mutex);
    try {
      if (layer.checking) {
        layer.reporter.Count(Counter::kCalls, thread);
        const CallRecord record(thread.journal, layer.reporter.Record(function.name, stack),
                                call.error_);
        call.UseHandles(function, arguments, layer.tracker.objects());
        if (function.hook != nullptr) function.hook(call);
        if (!call.forwarded_) call.Forward();
        if (call.error_ != CL_SUCCESS && !call.explained_) call.ReportFailure();
      }
    } catch (const std::bad_alloc&) {
      layer.GiveUp();
    }
  }
  thread.open_calls = thread.open_calls - 1;
  return call.forwarded_ ? call.result_ : function.invoke(function.target, arguments);
}

Description Call::Describe(const Function& enqueue, Word* arguments) {
  Description description;
  Call imagined(layer_, enqueue, arguments, thread_, site().stack);
  imagined.described_ = &description;
  imagined.UseHandles(enqueue, arguments, tracker_.objects());
  enqueue.hook(imagined);
  return description;
}

absl::Span<const cl_event> Call::wait_list() const {
  if (function_.wait_list < 0) return {};
  const auto* events = argument<const cl_event*>(function_.wait_list);
  return {events, events == nullptr ? 0 : argument<cl_uint>(function_.wait_list - 1)};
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

bool Call::ForwardWithErrorOut() {
  const int error_out = function_.error_out;
  const bool lends_error_out = arguments_[error_out] == 0;
  if (lends_error_out) Replace(error_out, &error_);
  result_ = Unlocked([this] { return function_.invoke(function_.target, arguments_); });
  forwarded_ = true;
  // Some drivers leave the code unwritten when they succeed.
  const bool trusts_result = result_ != 0 && function_.result != Type::kProgram;
  error_ = trusts_result ? CL_SUCCESS : *argument<cl_int*>(error_out);
  if (lends_error_out) arguments_[error_out] = 0;
  return error_ == CL_SUCCESS;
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
