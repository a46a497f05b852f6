// The part of a trap that runs in a signal handler: it takes no lock and allocates nothing.
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>

#include "layer/host/trap_table.h"
#include "layer/python.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's bounds of this library's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];

namespace clsan::host {
namespace {

constexpr int kRetries = 1024;

// Fills in the stack above the frame that has `top` as its stack pointer.
void Unwind(uintptr_t top, Hit& hit) {
  std::pair<uintptr_t, Hit*> state = {top, &hit};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& [top, hit] = *static_cast<std::pair<uintptr_t, Hit*>*>(argument);
        if (hit->depth == 0 && _Unwind_GetCFA(context) != top) return _URC_NO_REASON;
        hit->frames[hit->depth++] = _Unwind_GetIP(context);
        return hit->depth == hit->frames.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &state);
}

void Spring(TrapSlot& slot, Hit hit, uintptr_t stack_pointer) {
  const bool inside_opencl = std::any_of(hit.stack().begin(), hit.stack().end(), IsOwnCode);
  if (slot.plan.shared && (slot.thread != pthread_self() || slot.thread_state->open_calls > 0))
    return;
  TrapSlot::State armed = TrapSlot::kArmed;
  if (!slot.state.compare_exchange_strong(armed, TrapSlot::kBeingHit)) return;
  ReleasePages(slot);
  hit.thread = gettid();
  hit.python_thread = inside_opencl ? nullptr : python::ThisThread();
  hit.frame_returned = slot.plan.frame.HasReturned(stack_pointer);
  slot.hit = hit;
  slot.state = TrapSlot::kHit;
  sem_post(&trap_table.hits);

  // The finding should be stored, and held-back data delivered, before the program goes on. This
  // thread may hold a lock which that needs, so it waits only so long.
  const bool in_library = inside_opencl || trap_table.c_library.Contains(hit.frames[0]);
  for (int naps = in_library ? 2000 : 20000; naps > 0 && slot.state == TrapSlot::kHit; --naps)
    usleep(100);
  if (slot.state == TrapSlot::kHit) slot.hit.python_thread = nullptr;  // It is stopped no longer.
}

Hit HitAt(uint64_t address, bool write, const ucontext_t& context, uintptr_t next_instruction) {
  Hit hit{.address = address, .write = write};
  Unwind(context.uc_mcontext.gregs[REG_RSP], hit);
  hit.depth = std::max<size_t>(hit.depth, 1);
  hit.frames[0] = next_instruction;
  return hit;
}

bool HandleFault(uint64_t address, const ucontext_t& context) {
  const greg_t* registers = context.uc_mcontext.gregs;
  for (TrapSlot& slot : trap_table.slots) {
    if (slot.state == TrapSlot::kFree || slot.state == TrapSlot::kHit ||
        !slot.pages.Contains(address))
      continue;
    constexpr greg_t kWriteFault = 2;
    Spring(slot,
           HitAt(address, (registers[REG_ERR] & kWriteFault) != 0, context, registers[REG_RIP] + 1),
           registers[REG_RSP]);
    return true;
  }
  return std::any_of(trap_table.slots.begin(), trap_table.slots.end(), [&](TrapSlot& slot) {
    return slot.pages.Contains(address) && slot.retries > 0 && slot.retries.fetch_sub(1) > 0;
  });
}

// By the byte, since a delivery may be half done.
bool HasThirdValue(const WatchedWord& watched, uint64_t value) {
  for (uint64_t byte = 0xff; byte != 0; byte <<= 8) {
    if (((value ^ watched.value) & byte) != 0 && ((value ^ watched.delivered_value) & byte) != 0)
      return true;
  }
  return false;
}

void HandleWatchpoint(const WatchedWord& watched, uint64_t address, const ucontext_t& context) {
  const int index = watched.slot;
  if (index < 0 || watched.word.begin != address) return;
  TrapSlot& slot = trap_table.slots[index];
  if (slot.state != TrapSlot::kArmed) return;
  const greg_t* registers = context.uc_mcontext.gregs;
  const uint64_t value = ValueOf(watched.word);
  const bool changed = !slot.plan.shared && HasThirdValue(watched, value);
  const bool write = !slot.plan.reads_too || changed;

  // strlen and its kin load whole vectors, past the ends of what they were given.
  const Range bytes = slot.plan.bytes.hull();
  const bool was_given = bytes.Contains(registers[REG_RDI]) || bytes.Contains(registers[REG_RSI]);
  if (!write && !was_given && trap_table.c_library.Contains(registers[REG_RIP])) return;

  Spring(slot, HitAt(address, write, context, registers[REG_RIP]), registers[REG_RSP]);
}

}  // namespace

constinit TrapTable trap_table = {};

bool IsOwnCode(uintptr_t address) {
  return reinterpret_cast<uintptr_t>(__ehdr_start) <= address &&
         address < reinterpret_cast<uintptr_t>(_etext);
}

uint64_t ValueOf(Range word) {
  uint64_t value = 0;
  const auto to = reinterpret_cast<uint64_t>(&value);
  if (CanCopyUnseen()) CopyRows(Range{to, to + word.size()}, word.begin - to);
  return value;
}

void ReleasePages(TrapSlot& slot) {
  if (slot.pages.empty()) return;
  slot.retries = kRetries;
  mprotect(reinterpret_cast<void*>(slot.pages.begin), slot.pages.size(), slot.protection);
}

bool HandleTrap(const siginfo_t& signal, const ucontext_t& context) {
  const auto address = reinterpret_cast<uint64_t>(signal.si_addr);
  if (signal.si_signo == SIGSEGV)
    return signal.si_code == SEGV_ACCERR && HandleFault(address, context);
  const std::optional<uint32_t> tag = Watchpoint::TagOf(signal);
  if (tag && *tag < kWatchpoints) HandleWatchpoint(trap_table.words[*tag], address, context);
  return tag.has_value();
}

void Trap::OnSystemCall(uintptr_t bytes, size_t size, bool writes, const void* frame) {
  if (trap_table.armed == 0) return;
  const Region touched = Region::Run(bytes, size);
  for (TrapSlot& slot : trap_table.slots) {
    if (slot.state != TrapSlot::kArmed || !(writes || slot.plan.reads_too)) continue;
    const std::optional<uint64_t> address = slot.plan.bytes.FirstSharedByte(touched);
    // A read may be given more room than it will fill, so only its start is sure to be written.
    if (!address || (writes && *address != touched.hull().begin)) continue;
    Hit hit{.address = *address, .write = writes};
    Unwind(reinterpret_cast<uintptr_t>(frame), hit);
    if (hit.depth > 0) Spring(slot, hit, reinterpret_cast<uintptr_t>(frame));
  }
}

}  // namespace clsan::host
