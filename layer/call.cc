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

Word Dispatch(const Function& function, Word* arguments, const void* frame) {
  Layer& layer = Layer::Get();
  Call call(layer, function, arguments, CaptureStack(frame));
  if (layer.runs_python && function.is_shown) [[unlikely]]
    call.stack_ = python::Stack(call.stack_);
  const int open_calls = call.thread_.open_calls;
  call.thread_.open_calls = open_calls + 1;
  {
    std::lock_guard lock(layer.mutex);
    try {
      if (layer.checking) call.Run();
    } catch (const std::bad_alloc&) {
      layer.GiveUp();
    }
  }
  call.thread_.open_calls = open_calls;
  return call.forwarded_ ? call.result_ : function.invoke(function.target, arguments);
}

inline void Call::UseHandles() {
  for (uint32_t handles = function_.handles; handles != 0; handles &= handles - 1) {
    const int index = std::countr_zero(handles);
    objects_[index] = Use(KindOf(function_.types[index]), argument<const void*>(index));
  }
}

void Call::Run() {
  layer_.reporter.Count(Counter::kCalls);
  const CallRecord record(layer_.reporter, site(), error_);
  UseHandles();
  if (function_.hook != nullptr) function_.hook(*this);
  if (!forwarded_) Forward();
  if (error_ != CL_SUCCESS && !explained_) ReportFailure();
}

Description Call::Describe(const Function& enqueue, Word* arguments) {
  Description description;
  Call imagined(layer_, enqueue, arguments, stack_);
  imagined.described_ = &description;
  imagined.UseHandles();
  enqueue.hook(imagined);
  return description;
}

absl::Span<const cl_event> Call::wait_list() const {
  if (function_.wait_list < 0) return {};
  const auto* events = argument<const cl_event*>(function_.wait_list);
  return {events, events == nullptr ? 0 : argument<cl_uint>(function_.wait_list - 1)};
}

Object* Call::Use(ObjectKind kind, const void* handle) {
  Object* object = tracker().objects().Find(kind, handle);
  if (object == nullptr || object->references > 0) return object;
  ReportStale(*object);
  return object->alive() ? object : nullptr;
}

void Call::ReportStale(const Object& object) {
  // A handle from a query or a callback may be looked at, and retained, while its object exists.
  const absl::string_view name = function_.name;
  if (object.alive() && (absl::StartsWith(name, "clGet") || absl::StartsWith(name, "clRetain")))
    return;
  const bool is_release = absl::StartsWith(name, "clRelease");
  layer_.rules.OnStaleUse({.object = object, .call = site(), .is_release = is_release});
  explained_ |= is_release || !object.alive();
}

template <typename Action>
bool Call::ForwardTo(Action action) {
  const int error_out = function_.error_out;
  const bool lends_error_out = error_out >= 0 && arguments_[error_out] == 0;
  if (lends_error_out) Replace(error_out, &error_);
  result_ = Unlocked(action);
  forwarded_ = true;
  if (error_out >= 0) {
    // Some drivers leave the code unwritten when they succeed.
    const bool trusts_result = result_ != 0 && function_.result != Type::kProgram;
    error_ = trusts_result ? CL_SUCCESS : *argument<cl_int*>(error_out);
    if (lends_error_out) arguments_[error_out] = 0;
  } else if (function_.result == Type::kInt) {
    error_ = result<cl_int>();
  }
  return error_ == CL_SUCCESS;
}

bool Call::Forward() {
  return ForwardTo([this] { return function_.invoke(function_.target, arguments_); });
}

bool Call::Forward(absl::FunctionRef<Word()> instead) { return ForwardTo(instead); }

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
