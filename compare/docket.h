// The launches that wait to be judged, and the thread that judges them.
#ifndef CLSAN_COMPARE_DOCKET_H_
#define CLSAN_COMPARE_DOCKET_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "compare/judge.h"
#include "compare/snapshot.h"

namespace clsan::compare {

// Whether the options ask for any launch to be recorded.
inline bool RecordsLaunches(const Options& options) {
  return options.repeat > 0 || !options.reference.empty() || !options.capture.empty() ||
         !options.capture_launch.empty();
}

// Reruns happen on a thread of their own, since a launch may be held back by the program's own
// next step, or be made from a callback in which nothing may block. Thread-safe, and never
// destroyed. Every method may call the driver.
class Docket {
 public:
  // What the layer knows of a launch that it is about to make.
  struct Request {
    std::string kernel;
    cl_device_id root_device = nullptr;
    std::shared_ptr<kernels::Program> program;
    const kernels::Launch* launch = nullptr;
    std::vector<bool> samplers;  // By argument.
  };

  // Keep it until the driver has answered the launch.
  struct Ticket {
    std::vector<cl_event> reads;  // The launch must come after these.
    // To be filled in with what becomes of the launch. It is complete once every copy is let go.
    std::shared_ptr<Case> facts;
  };

  explicit Docket(kernels::Services& services);

  // Records the launch if it is wanted and can be. If not, the ticket is empty.
  Ticket Admit(const Request& request);

  // Hands the cases that are complete to the thread, and waits until it has judged them or has
  // spent `patience` on one. Never waits for a command of the program's.
  void Settle(std::chrono::seconds patience);

  // Says in the coverage what is left over, and admits no more.
  void Close();

  // The body of the thread.
  [[noreturn]] void Work();

 private:
  struct Entry {
    explicit Entry(const cl_icd_dispatch& driver) : snapshot(driver) {}

    std::string kernel;
    Snapshot snapshot;
    Case facts;
    bool usable = false;
    std::atomic<bool> checked = false;
  };
  struct Tally {
    uint64_t launches = 0;
    bool failed = false;
  };

  // Counts the launch, and decides what is to be done with it.
  std::optional<Case> Select(const Request& request);
  absl::Status Record(const Request& request, const std::shared_ptr<Entry>& entry);
  void Advance(bool thorough);

  kernels::Services& services_;
  Options options_;
  std::string requested_kernels_;
  uint64_t requested_launch_ = 1;
  Judge judge_;

  std::mutex mutex_;  // Never held during a call to the driver.
  std::condition_variable changed_;
  std::map<std::string, Tally> tallies_;  // By kernel.
  std::deque<std::shared_ptr<Entry>> waiting_;
  std::deque<std::shared_ptr<Entry>> complete_;    // The first is being judged.
  std::chrono::steady_clock::time_point started_;  // On that one.
  uint64_t bytes_ = 0;
  uint64_t judged_ = 0;
  bool requested_seen_ = false;
  bool closed_ = false;
};

}  // namespace clsan::compare

#endif  // CLSAN_COMPARE_DOCKET_H_
