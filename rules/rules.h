// Turns the facts that the tracker and the layer observe into findings. Each rule, or close family
// of rules, defines its methods in a file of its own.
#ifndef CLSAN_RULES_RULES_H_
#define CLSAN_RULES_RULES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "report/finding.h"
#include "report/reporter.h"
#include "rules/host_memory.h"
#include "tracker/observer.h"
#include "tracker/tracker.h"

namespace clsan {

// A call that returned an error.
struct FailedCall {
  struct Argument {
    std::string name;
    std::string value;
  };

  CallSite call;
  int code = 0;
  std::vector<Argument> arguments;
  std::string fault;  // What exactly was wrong, if the layer could tell.
};

// Owns the tracker whose facts it judges. Not thread-safe.
class Rules final : public Observer {
 public:
  explicit Rules(Reporter& reporter) : reporter_(reporter), tracker_(*this) {}

  Tracker& tracker() { return tracker_; }

  // From now on the program may order commands in ways that clsan cannot see, so a missing edge
  // is no longer proof.
  void DistrustOrdering(std::string extension_function) {
    unknown_function_ = std::move(extension_function);
  }
  bool TrustsOrdering() const { return unknown_function_.empty(); }

  // ordering.cc
  void OnConflict(const Conflict& conflict) override;

  // maps.cc
  void OnSharedAddress(const Mapping& earlier, const Mapping& later) override;
  void OnUnmatchedUnmap(const Memory& memory, uint64_t pointer, const CallSite& call) override;
  void OnUnmapBeforeMap(const Mapping& mapping) override;
  void OnMappingLeft(const Mapping& mapping) override;

  // host_ptr_alias.cc
  void OnBackingShared(const Access& access, const Memory& other) override;

  // waits.cc
  void OnUnflushedWait(const CallSite& wait, const Command& producer,
                       const Command& consumer) override;
  void OnGateAbandoned(const Event& event) override;
  void OnWaitInCallback(const CallSite& wait);
  // `proven`: nothing is left running that could open the gate.
  static Finding Deadlock(const CallSite& wait, const Chain& gate, bool proven);

  // lifetimes.cc
  void OnStaleUse(const StaleUse& use) override;
  void OnObjectsLeft(const Object& example, uint64_t count) override;

  // unacquired_use.cc
  void OnUnacquiredUse(const Access& access) override;

  // kernel_arg_race.cc
  void OnArgumentClash(const Kernel& kernel, const ArgumentClash& clash) override;

  // host_access.cc
  void OnHostAccess(const Claim& claim, const HostAccess& access);

  // host_pointers.cc
  void OnHostFree(const Claim& claim, const HostFree& free);
  void OnHostOverrun(const HostOverrun& overrun);

  // uninit_read.cc
  void OnUnwrittenRead(const Access& access, Range first, bool all) override;

  // api_error.cc
  void OnFailedCall(const FailedCall& failure);

 private:
  // maps.cc
  static Finding MappingConflict(const Conflict& conflict);

  // Reports a finding that rests on the absence of a happens-before edge.
  void ReportUnordered(Finding finding);

  Reporter& reporter_;
  Tracker tracker_;
  std::string unknown_function_;
};

}  // namespace clsan

#endif  // CLSAN_RULES_RULES_H_
