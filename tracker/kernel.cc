#include "tracker/kernel.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "tracker/observer.h"

namespace clsan {
namespace {

constexpr size_t kMaxLaunchers = 64;

template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

[[gnu::noinline]] uint64_t LoadShort(absl::Span<const char> value) {
  uint64_t word = 0;
  std::copy(value.begin(), value.end(), reinterpret_cast<char*>(&word));
  return word;
}

[[gnu::noinline]] bool AssignWide(std::string& bytes, std::string_view value) {
  const bool changed = bytes != value;
  bytes = value;
  return changed;
}

}  // namespace

bool ArgumentBytes::Assign(absl::Span<const char> value) {
  uint64_t word = 0;
  bool changed = std::exchange(size_, value.size()) != value.size();
  if (value.size() == sizeof(uint64_t)) {
    word = Load<uint64_t>(value.data());
  } else if (value.size() == sizeof(uint32_t)) {
    word = Load<uint32_t>(value.data());
  } else if (value.size() < sizeof word) {
    word = LoadShort(value);
  } else {
    changed |= AssignWide(wide_, {value.data(), value.size()});
  }
  return std::exchange(word_, word) != word || changed;
}

void Kernel::Set(uint32_t index, Argument::Kind kind, absl::Span<const char> value, uint64_t size,
                 Object* object, const ThreadCall& by, Observer& observer) {
  Argument& argument = arguments[index];
  const bool changed = argument.bytes.Assign(value) || argument.size != size;
  if (has_visitors_ || by.thread != creator_thread) CheckSet(index, changed, by, observer);
  argument.kind = kind;
  argument.size = size;
  if (argument.object.get() != object) argument.object = object;
  argument.set = by;
  argument.launched = false;
}

void Kernel::CheckSet(uint32_t index, bool changed, const ThreadCall& by, Observer& observer) {
  has_visitors_ = true;
  shared |= by.thread != creator_thread;
  Argument& argument = arguments[index];
  if (changed) {
    for (const ThreadCall& launch : launching_) {
      if (launch.thread == by.thread) continue;
      const ThreadCall own = argument.set.thread == launch.thread ? argument.set : ThreadCall{};
      observer.OnArgumentClash(*this, {index, launch, own, by, /*simultaneous=*/true});
    }
    if (argument.set.thread != by.thread) {
      argument.displaced = argument.launched ? ThreadCall{} : argument.set;
    }
  }
  if (argument.displaced.thread == by.thread) argument.displaced = {};
}

void Kernel::BeginLaunch(const ThreadCall& by, Observer& observer) {
  launching_.push_back(by);
  launched_by_creator_ |= by.thread == creator_thread;
  if (has_visitors_ || by.thread != creator_thread) return CheckLaunch(by, observer);
  for (Argument& argument : arguments) argument.launched = true;
}

void Kernel::CheckLaunch(const ThreadCall& by, Observer& observer) {
  has_visitors_ = true;
  const auto has_launched = [this](uint32_t thread) {
    return thread == creator_thread ? launched_by_creator_
                                    : absl::c_linear_search(launchers_, thread);
  };
  if (!has_launched(by.thread)) {
    if (launchers_.size() == kMaxLaunchers) launchers_.erase(launchers_.begin());
    launchers_.push_back(by.thread);
  }
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    Argument& argument = arguments[index];
    argument.launched |= argument.set.thread == by.thread;
    if (argument.displaced.thread != by.thread) continue;
    suspected_ = {index, by, std::exchange(argument.displaced, {}), argument.set};
  }
  if (suspected_ && has_launched(suspected_->foreign_set.thread)) {
    observer.OnArgumentClash(*this, *std::exchange(suspected_, std::nullopt));
  }
}

void Kernel::EndLaunch(uint32_t thread) {
  auto launch = std::prev(launching_.end());
  while (launch->thread != thread) --launch;
  if (launch != std::prev(launching_.end())) *launch = launching_.back();
  launching_.pop_back();
}

}  // namespace clsan
