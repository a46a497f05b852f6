#include "report/process_reporter.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "report/session.h"
#include "report/text_format.h"

namespace clsan {
namespace {

// A report may come from a signal handler, or between a program's system call and its errno check.
class Lock {
 public:
  explicit Lock(std::mutex& mutex) : lock_(mutex) {}
  ~Lock() { errno = errno_; }

 private:
  int errno_ = errno;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace

ProcessReporter& ProcessReporter::Start() {
  static auto* const reporter = new ProcessReporter;
  return *reporter;
}

ProcessReporter::ProcessReporter() {
  const absl::string_view text = absl::NullSafeStringView(getenv(kOptionsVariable));
  for (const absl::Status& problem : ApplyOptions(text, options_)) {
    Say(absl::StrCat("ignored in ", kOptionsVariable, ": ", problem.message()));
  }
  for (const Option& option : AllOptions()) {
    if ((option.users & Option::kLayer) == 0 &&
        option.field.print(option, options_) != option.field.print(option, Options())) {
      Say(absl::StrCat("ignored in ", kOptionsVariable, ": ", option.key, " needs `clsan run`"));
    }
  }
  MakePathsAbsolute(options_);
  auto suppressions = ReadSuppressions({options_.suppressions, options_.baseline});
  if (suppressions.ok()) {
    suppressions_ = *std::move(suppressions);
  } else {
    Say(absl::StrCat(suppressions.status().message(), "; going on without suppressions"));
  }
  session();
  // The child must not wait for the lock: the thread that held it is not there to release it.
  pthread_atfork(nullptr, nullptr, [] {
    ProcessReporter& self = Start();
    std::construct_at(&self.mutex_);
    self.session_ = nullptr;
    ThreadState::Get().journal = nullptr;
    for (std::atomic<uint64_t>& site : self.recorded_sites_)
      site.store(0, std::memory_order_relaxed);
  });
}

Session& ProcessReporter::session() {
  if (session_ == nullptr) session_ = new Session(options_, suppressions_);
  return *session_;
}

void ProcessReporter::Report(Finding finding) {
  if (ProvisionalFindings* provisional = ThreadState::Get().provisional) {
    const uint64_t ticket = ReportIfKilled(finding);
    provisional->with_tickets.emplace_front(std::move(finding), ticket);
    return;
  }
  Lock lock(mutex_);
  session().Report(std::move(finding), /*if_killed=*/false);
}

uint64_t ProcessReporter::ReportIfKilled(Finding finding) {
  Lock lock(mutex_);
  finding.count = 1;
  const std::optional<uint32_t> tally = session().Report(std::move(finding), /*if_killed=*/true);
  return tally ? *tally + 1 : 0;
}

void ProcessReporter::Withdraw(uint64_t ticket) {
  Lock lock(mutex_);
  if (ticket != 0) --session().fixed().tallies[ticket - 1];
}

void ProcessReporter::Settle(ProvisionalFindings findings,
                             absl::FunctionRef<bool(const Finding&)> stand) {
  findings.with_tickets.reverse();
  for (auto& [finding, ticket] : findings.with_tickets) {
    Withdraw(ticket);
    if (stand(finding)) Report(std::move(finding));
  }
}

void ProcessReporter::Unchecked(absl::string_view what, absl::string_view why) {
  Lock lock(mutex_);
  session().Unchecked(what, why);
}

void ProcessReporter::CountWithoutSlot(Counter counter) {
  static const pthread_key_t release_slot = [] {
    pthread_key_t key;
    pthread_key_create(&key, [](void*) {
      journal::Thread* slot = std::exchange(ThreadState::Get().journal, nullptr);
      if (slot != nullptr) std::atomic_ref(slot->id) = 0;
    });
    return key;
  }();
  Lock lock(mutex_);
  journal::FixedPart& fixed = session().fixed();
  ++fixed.shared_counters[static_cast<size_t>(counter)];
  for (journal::Thread& slot : fixed.threads) {
    if (std::atomic_ref(slot.id) != 0) continue;
    slot.calls_made = 0;
    slot.waiting_call = 0;
    slot.id = gettid();
    ThreadState::Get().journal = &slot;
    pthread_setspecific(release_slot, &slot);
    return;
  }
}

void ProcessReporter::RecordNewSite(const char* function, journal::CallSite site) {
  Lock lock(mutex_);
  session().RecordSite(function, site);
}

journal::FixedPart& ProcessReporter::fixed_part() {
  Lock lock(mutex_);
  return session().fixed();
}

void ProcessReporter::Finish() {
  Lock lock(mutex_);
  if (session_ != nullptr) session_->Finish();
}

}  // namespace clsan
