#include "support/stack.h"

#include <pthread.h>
#include <unwind.h>

#include <array>
#include <deque>
#include <mutex>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/match.h"

namespace clsan {
namespace {

// No real return address has this bit. The script's number follows it, then 32 bits of line.
constexpr uintptr_t kScriptBit = uintptr_t{1} << 62;

class StackDepot {
 public:
  static StackDepot& Get() {
    static auto* const depot = [] {
      pthread_atfork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); },
                     [] { Get().mutex_.unlock(); });
      return new StackDepot;
    }();
    return *depot;
  }

  StackId Intern(absl::Span<const uintptr_t> addresses) {
    if (addresses.empty()) return StackId::kNone;
    std::lock_guard lock(mutex_);
    if (auto known = ids_.find(addresses); known != ids_.end()) return known->second;
    const auto& stored = stacks_.emplace_back(addresses.begin(), addresses.end());
    return ids_[absl::MakeConstSpan(stored)] = static_cast<StackId>(stacks_.size());
  }

  std::vector<uintptr_t> Find(StackId id) {
    if (id == StackId::kNone) return {};
    std::lock_guard lock(mutex_);
    return stacks_[static_cast<size_t>(id) - 1];
  }

  size_t InternScript(const Script& script) {
    std::lock_guard lock(mutex_);
    const auto [entry, is_new] =
        script_numbers_.try_emplace({script.file, script.function}, scripts_.size());
    if (is_new) scripts_.push_back(script);
    return entry->second;
  }

  Script FindScript(size_t number) {
    std::lock_guard lock(mutex_);
    return scripts_[number];
  }

 private:
  std::mutex mutex_;
  std::vector<Script> scripts_;
  absl::flat_hash_map<std::pair<std::string, std::string>, size_t> script_numbers_;
  std::deque<std::vector<uintptr_t>> stacks_;
  absl::flat_hash_map<absl::Span<const uintptr_t>, StackId> ids_;
};

// A full unwind: each return address, and the stack slot that holds it.
struct Unwind {
  uintptr_t first_frame;
  int depth = 0;
  std::array<uintptr_t, kMaxStackDepth> addresses;
  std::array<const uintptr_t*, kMaxStackDepth> slots;
};

_Unwind_Reason_Code RecordFrame(_Unwind_Context* context, void* state) {
  Unwind& unwind = *static_cast<Unwind*>(state);
  const uintptr_t frame = _Unwind_GetCFA(context);
  if (unwind.depth == 0 && frame != unwind.first_frame) return _URC_NO_REASON;
  const auto* slot = reinterpret_cast<const uintptr_t*>(frame) - 1;
  const uintptr_t address = _Unwind_GetIP(context);
  // A signal handler's callers may be on another stack.
  const bool is_near = frame - unwind.first_frame < uintptr_t{1} << 32;
  if (address == 0 || !is_near || *slot != address) return _URC_END_OF_STACK;
  unwind.addresses[unwind.depth] = address;
  unwind.slots[unwind.depth] = slot;
  return ++unwind.depth == kMaxStackDepth ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

// The stacks that one thread has captured. A return address fixes the size of the frame it returns
// to, and so where the next one is stored: a known stack is recognised by reading those slots, with
// no unwinding. A frame resized by alloca can at worst misname its callers.
//
// A stack is kept as a path, from where it leaves an older stack's path, or from its first slot.
class KnownStacks {
 public:
  // Returns kNone for a new stack.
  [[gnu::no_sanitize_address]] StackId Find(const uintptr_t* slot) { return Follow(slot).stack; }

  void Add(const Unwind& unwind, StackId stack) {
    if (paths_.size() == kMaxPaths) {
      paths_.clear();
      latest_ = NoPaths();
    }
    const End end = Follow(unwind.slots[0]);
    if (end.stack != StackId::kNone) return;  // A signal handler has added it meanwhile.
    Path& path = paths_[end.key];
    path = {end.key, stack};
    Step* step = path.steps.data();
    for (int i = 0; i < unwind.depth; ++i) {
      if (unwind.slots[i] > end.slot) *step++ = {unwind.slots[i], unwind.addresses[i]};
    }
    *step = {&path.key, ~path.key};
  }

 private:
  static constexpr size_t kMaxPaths = 1 << 13;
  static constexpr int kLatestBits = 10;

  struct Step {
    const uintptr_t* slot;
    uintptr_t address;
  };

  // Its last step looks at `key`, and cannot match.
  struct Path {
    uintptr_t key;
    StackId stack;
    std::array<Step, kMaxStackDepth> steps;
  };
  static constexpr Path kNoPath = {};

  // Where the known paths lead: to a stack, or else to the slot at which a new path would begin.
  struct End {
    StackId stack;
    uintptr_t key;
    const uintptr_t* slot;
  };

  [[gnu::no_sanitize_address]] End Follow(const uintptr_t* slot) {
    for (uintptr_t key = 0;;) {
      key = (key ^ reinterpret_cast<uintptr_t>(slot) ^ *slot << 16) * 0x9e3779b97f4a7c15;
      const Path*& path = latest_[key >> (64 - kLatestBits)];
      if (path->key != key && !Recall(key, path)) return {StackId::kNone, key, slot};
      const Step* step = path->steps.data();
      while (*step->slot == step->address) ++step;
      if (step->slot == &path->key) return {path->stack};
      slot = step->slot;
    }
  }

  [[gnu::noinline]] bool Recall(uintptr_t key, const Path*& path) const {
    const auto known = paths_.find(key);
    if (known != paths_.end()) path = &known->second;
    return known != paths_.end();
  }

  static std::array<const Path*, 1 << kLatestBits> NoPaths() {
    std::array<const Path*, 1 << kLatestBits> paths;
    paths.fill(&kNoPath);
    return paths;
  }

  std::array<const Path*, 1 << kLatestBits> latest_ = NoPaths();  // A cache.
  absl::node_hash_map<uintptr_t, Path> paths_;
};

namespace {

[[gnu::noinline, gnu::cold]] StackId CaptureNewStack(const void* frame,
                                                     KnownStacks*& known_stacks) {
  // Not a C++ destructor: the program's own thread-local and static ones may call OpenCL later.
  static const pthread_key_t cleanup = [] {
    pthread_key_t key;
    pthread_key_create(&key,
                       [](void*) { delete std::exchange(ThreadState::Get().stacks, nullptr); });
    return key;
  }();
  if (known_stacks == nullptr) {
    known_stacks = new KnownStacks;
    pthread_setspecific(cleanup, known_stacks);
  }
  Unwind unwind{.first_frame = reinterpret_cast<uintptr_t>(frame)};
  _Unwind_Backtrace(RecordFrame, &unwind);
  const StackId stack = InternStack({unwind.addresses.data(), static_cast<size_t>(unwind.depth)});
  if (stack != StackId::kNone) known_stacks->Add(unwind, stack);
  return stack;
}

}  // namespace

StackId CaptureStack(const void* frame, ThreadState& thread) {
  if (KnownStacks* known = thread.stacks) {
    const StackId stack = known->Find(static_cast<const uintptr_t*>(frame) - 1);
    if (stack != StackId::kNone) return stack;
  }
  return CaptureNewStack(frame, thread.stacks);
}

StackId InternStack(absl::Span<const uintptr_t> return_addresses) {
  return StackDepot::Get().Intern(return_addresses);
}

std::vector<uintptr_t> ReturnAddresses(StackId stack) { return StackDepot::Get().Find(stack); }

uintptr_t ScriptAddress(const Script& script) {
  return kScriptBit | StackDepot::Get().InternScript(script) << 32;
}

std::optional<std::pair<Script, uint32_t>> ScriptAt(uintptr_t address) {
  if (address >> 62 != 1) return std::nullopt;
  return std::pair(StackDepot::Get().FindScript((address ^ kScriptBit) >> 32),
                   static_cast<uint32_t>(address));
}

bool IsLibraryScript(absl::string_view file) {
  return absl::StrContains(file, "-packages/") || absl::StrContains(file, "/lib/python3") ||
         (absl::StartsWith(file, "<") && file != "<string>" && file != "<stdin>");
}

}  // namespace clsan
