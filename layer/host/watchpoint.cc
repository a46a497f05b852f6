#include "layer/host/watchpoint.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "support/process.h"

namespace clsan::host {
namespace {

constexpr int kTrapPerf = 6;  // TRAP_PERF, which the C library may not name.
constexpr uint64_t kSignature = 0x636c7361;

int OpenEvent(perf_event_attr attributes, pid_t thread) {
  attributes.size = sizeof attributes;
  attributes.exclude_kernel = attributes.exclude_hv = true;
  attributes.sigtrap = attributes.remove_on_exec = true;
  attributes.sample_period = 1;
  return static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

int OpenBreakpoint(Range word, bool reads_too, pid_t thread, bool inherit, uint32_t tag) {
  perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT};
  attributes.bp_type = reads_too ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
  attributes.bp_addr = word.begin;
  attributes.bp_len = word.size();
  attributes.inherit = attributes.inherit_thread = inherit;
  attributes.sig_data = kSignature << 32 | tag;
  return OpenEvent(attributes, thread);
}

bool SystemHasWatchpoints() {
  static const bool has = [] {
    alignas(8) static char never_touched[8];
    const int probe = OpenBreakpoint(
        Region::Run(reinterpret_cast<uint64_t>(never_touched), 8).hull(), false, 0, false, 0);
    return probe >= 0 && close(probe) == 0;
  }();
  return has;
}

}  // namespace

Range WatchableWord(Range run, uint64_t byte) {
  for (uint64_t size = 8;; size /= 2) {
    const Range word = {byte - byte % size, byte - byte % size + size};
    if (run.Covers(word)) return word;
  }
}

// The kernel's hooks for perf stay switched on while any event exists, so an idle one is kept.
void PrepareWatchpoints() {
  perf_event_attr idle = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
  idle.disabled = true;
  OpenEvent(idle, 0);
}

const char* WhyNoWatchpoints() {
  if (!SystemHasWatchpoints()) return "the system refuses hardware watchpoints (perf_event_open)";
  return HasDebugger() ? "a debugger is attached, and would take a watchpoint's trap for its own"
                       : nullptr;
}

bool Watchpoint::Open(Range word, bool reads_too, absl::Span<const pid_t> threads, bool inherit,
                      uint32_t tag) {
  for (const pid_t thread : threads) {
    const int file = OpenBreakpoint(word, reads_too, thread, inherit, tag);
    if (file >= 0) files_.push_back(file);
  }
  opener_ = getpid();
  return !files_.empty();
}

void Watchpoint::Close() {
  for (const int file : files_) {
    // A forked child shares the event, and may keep it open for a while.
    if (opener_ == getpid()) ioctl(file, PERF_EVENT_IOC_DISABLE, 0);
    close(file);
  }
  files_.clear();
}

std::optional<uint32_t> Watchpoint::TagOf(const siginfo_t& signal) {
  uint64_t data;  // si_perf_data, which follows si_addr.
  std::memcpy(&data, &signal.si_addr + 1, sizeof data);
  if (signal.si_code != kTrapPerf || data >> 32 != kSignature) return std::nullopt;
  return static_cast<uint32_t>(data);
}

}  // namespace clsan::host
