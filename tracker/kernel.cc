#include "tracker/kernel.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "tracker/observer.h"

namespace clsan {
namespace {

constexpr size_t kMaxLaunchers = 64;

// Nearly all arguments have 4 or 8 bytes, which are worth handling without a call.
template <typename Action>
auto WithSize(size_t size, Action action) {
  if (size == 8) return action(size_t{8});
  return size == 4 ? action(size_t{4}) : action(size);
}

bool Holds(const Argument& argument, absl::Span<const char> value) {
  return argument.bytes.size() == value.size() && WithSize(value.size(), [&](size_t count) {
           return std::equal(value.data(), value.data() + count, argument.bytes.data());
         });
}

}  // namespace

void Kernel::Set(uint32_t index, Argument::Kind kind, absl::Span<const char> value, uint64_t size,
                 Object* object, const ThreadCall& by, Observer& observer) {
  shared |= by.thread != creator_thread;
  Argument& argument = arguments[index];
  if (argument.size != size || !Holds(argument, value)) {
    for (const ThreadCall& launch : launching_) {
      if (launch.thread == by.thread) continue;
      const ThreadCall own = argument.set.thread == launch.thread ? argument.set : ThreadCall{};
      observer.OnArgumentClash(*this, {index, launch, own, by, /*simultaneous=*/true});
    }
    if (argument.set.thread != by.thread) {
      argument.displaced = argument.launched ? ThreadCall{} : argument.set;
    }
    argument.size = size;
    if (argument.bytes.size() != value.size()) argument.bytes.resize(value.size());
    WithSize(value.size(),
             [&](auto count) { return std::copy_n(value.data(), count, argument.bytes.data()); });
  }
  if (argument.displaced.thread == by.thread) argument.displaced = {};
  argument.kind = kind;
  if (argument.object.get() != object) argument.object = object;
  argument.set = by;
  argument.launched = false;
}

void Kernel::BeginLaunch(const ThreadCall& by, Observer& observer) {
  launching_.push_back(by);
  if (!absl::c_linear_search(launchers_, by.thread)) {
    if (launchers_.size() == kMaxLaunchers) launchers_.erase(launchers_.begin());
    launchers_.push_back(by.thread);
  }
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    Argument& argument = arguments[index];
    argument.launched |= argument.set.thread == by.thread;
    if (argument.displaced.thread != by.thread) continue;
    suspected_ = {index, by, std::exchange(argument.displaced, {}), argument.set};
  }
  if (suspected_ && absl::c_linear_search(launchers_, suspected_->foreign_set.thread)) {
    observer.OnArgumentClash(*this, *std::exchange(suspected_, std::nullopt));
  }
}

void Kernel::EndLaunch(uint32_t thread) {
  launching_.erase(absl::c_find_if(
      launching_, [thread](const ThreadCall& launch) { return launch.thread == thread; }));
}

}  // namespace clsan
