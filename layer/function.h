// Describes an OpenCL function as data, so that one mechanism can forward and check them all.
#ifndef CLSAN_LAYER_FUNCTION_H_
#define CLSAN_LAYER_FUNCTION_H_

#include <CL/cl_icd.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/types/span.h"
#include "tracker/object.h"

namespace clsan {

class Call;

// Every parameter and result in OpenCL is an integer or a pointer, and fits in one of these.
using Word = uint64_t;
inline constexpr int kMaxParameters = 16;

template <typename T>
Word ToWord(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<Word>(value);
  } else {
    return static_cast<Word>(value);
  }
}

template <typename T>
T FromWord(Word word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);
  } else {
    return static_cast<T>(word);
  }
}

// A handle's type is its ObjectKind.
enum class Type : uint8_t {
  kDevice = static_cast<int>(ObjectKind::kDevice),
  kContext = static_cast<int>(ObjectKind::kContext),
  kQueue = static_cast<int>(ObjectKind::kQueue),
  kMemory = static_cast<int>(ObjectKind::kMemory),
  kProgram = static_cast<int>(ObjectKind::kProgram),
  kKernel = static_cast<int>(ObjectKind::kKernel),
  kEvent = static_cast<int>(ObjectKind::kEvent),
  kSampler = static_cast<int>(ObjectKind::kSampler),
  kInt = kObjectKinds,
  kUint,
  kUlong,
  kPointer,
  kString,
  kEventList,
  kEventOut,
  kIntOut,
  kVoid,
};

constexpr bool IsHandle(Type type) { return type < Type::kInt; }
constexpr ObjectKind KindOf(Type handle) { return static_cast<ObjectKind>(handle); }

template <typename T>
constexpr Type TypeOf() {
  if (std::is_same_v<T, cl_device_id>) return Type::kDevice;
  if (std::is_same_v<T, cl_context>) return Type::kContext;
  if (std::is_same_v<T, cl_command_queue>) return Type::kQueue;
  if (std::is_same_v<T, cl_mem>) return Type::kMemory;
  if (std::is_same_v<T, cl_program>) return Type::kProgram;
  if (std::is_same_v<T, cl_kernel>) return Type::kKernel;
  if (std::is_same_v<T, cl_event>) return Type::kEvent;
  if (std::is_same_v<T, cl_sampler>) return Type::kSampler;
  if (std::is_same_v<T, cl_int>) return Type::kInt;
  if (std::is_same_v<T, cl_uint>) return Type::kUint;
  if (std::is_same_v<T, const char*>) return Type::kString;
  if (std::is_same_v<T, const cl_event*>) return Type::kEventList;
  if (std::is_same_v<T, cl_event*>) return Type::kEventOut;
  if (std::is_same_v<T, cl_int*>) return Type::kIntOut;
  if (std::is_void_v<T>) return Type::kVoid;
  return std::is_pointer_v<T> ? Type::kPointer : Type::kUlong;
}

// The functions of the dispatch table.
enum class Api : uint16_t {
#define CLSAN_FUNCTION(name, parameters) name,
#include "layer/functions.inc"
#undef CLSAN_FUNCTION
  kCount
};

struct Function {
  const char* name = "";
  const char* parameter_names = "";  // Separated by spaces.
  int arity = 0;
  std::array<Type, kMaxParameters> types{};
  Type result = Type::kVoid;

  uint32_t handles = 0;  // A bit for each parameter that is a handle.
  int wait_list = -1;    // These are parameter indices, or -1. The list's length precedes it.
  int event_out = -1;
  int error_out = -1;

  bool is_shown = true;  // False for queries, whose place is not worth an interpreter's time.

  Word (*invoke)(void* target, const Word* arguments) = nullptr;
  void* target = nullptr;  // The next layer's function, or the driver's.

  // Describes the call to the tracker, and forwards it. Null to only forward it.
  void (*hook)(Call&) = nullptr;
};

inline absl::Span<const cl_event> WaitListOf(const Function& function, const Word* arguments) {
  if (function.wait_list < 0) return {};
  const auto* events = FromWord<const cl_event*>(arguments[function.wait_list]);
  return {events, events == nullptr ? 0 : FromWord<cl_uint>(arguments[function.wait_list - 1])};
}

template <typename Pointer>
struct Signature;

template <typename Result, typename... Parameters>
struct Signature<Result (*)(Parameters...)> {
  static Word Invoke(void* target, [[maybe_unused]] const Word* arguments) {
    return [&]<size_t... I>(std::index_sequence<I...>) -> Word {
      const auto function = reinterpret_cast<Result (*)(Parameters...)>(target);
      if constexpr (std::is_void_v<Result>) {
        function(FromWord<Parameters>(arguments[I])...);
        return 0;
      } else {
        return ToWord(function(FromWord<Parameters>(arguments[I])...));
      }
    }(std::index_sequence_for<Parameters...>());
  }

  static constexpr Function Describe(const char* name, const char* parameter_names) {
    Function function{.name = name,
                      .parameter_names = parameter_names,
                      .arity = sizeof...(Parameters),
                      .types = {TypeOf<Parameters>()...},
                      .result = TypeOf<Result>(),
                      .is_shown = !std::string_view(name).starts_with("clGet"),
                      .invoke = Invoke};
    for (int i = 0; i < function.arity; ++i) {
      const Type type = function.types[i];
      if (IsHandle(type)) function.handles |= 1U << i;
      if (type == Type::kEventList) function.wait_list = i;
      if (type == Type::kEventOut) function.event_out = i;
      if (type == Type::kIntOut && i == function.arity - 1) function.error_out = i;
    }
    return function;
  }
};

// The description of a function of the dispatch table.
Function& FunctionOf(Api api);

}  // namespace clsan

#endif  // CLSAN_LAYER_FUNCTION_H_
