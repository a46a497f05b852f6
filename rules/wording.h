// How findings speak of objects, commands and accesses.
#ifndef CLSAN_RULES_WORDING_H_
#define CLSAN_RULES_WORDING_H_

#include <string>

#include "absl/strings/string_view.h"
#include "report/finding.h"
#include "rules/host_memory.h"
#include "tracker/tracker.h"

namespace clsan {

// "sub-buffer"
absl::string_view KindOf(const Object& object);

// "buffer #1"
std::string Name(const Object& object);

// "buffer #1 (created at main.c:20)"
std::string Introduce(const Object& object);

// "command #4, clEnqueueReadBuffer (non-blocking)"
std::string Name(const Command& command);

// "argument 1 (out)"
std::string NameArgument(const Kernel& kernel, size_t index);

// "bytes 0..256 of buffer #1 (created at main.c:20)"
std::string NameBytes(const Memory& memory, const Region& region);

std::string NameAddress(uint64_t address);

// "clFlush at main.c:31"
std::string Name(const CallSite& call);

// The call that made the access, and what it does to which bytes on which queue.
Site SiteOf(const Access& access, std::string intro = "");
Site SiteOf(const Mapping& mapping, std::string intro = "");

Site SiteOf(const Claim& claim);

// Why `attempt` does not wait for `command`: "clFlush at main.c:31 only submits commands; ...".
std::string WhyNoWait(const SyncAttempt& attempt, const Command& command);

}  // namespace clsan

#endif  // CLSAN_RULES_WORDING_H_
