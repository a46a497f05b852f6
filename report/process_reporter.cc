#include "report/process_reporter.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "report/journal_writer.h"
#include "report/log_directory.h"
#include "report/places.h"
#include "report/review.h"
#include "report/text_format.h"

namespace clsan {
namespace {

using Priority = JournalWriter::Priority;

// Enough to see through OpenCL's C++ bindings to the places that MergeKey() compares.
constexpr size_t kAddressesCompared = 8;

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

// What belongs to one process, and so starts afresh in a forked child.
class ProcessReporter::Session {
 public:
  Session(const Options& options, const absl::StatusOr<std::string>& directory)
      : options_(options), writer_(directory.value_or("")) {
    const absl::Status& status = directory.ok() ? writer_.status() : directory.status();
    if (!status.ok()) Say(absl::StrCat(status.message(), "; going on without a journal"));
  }

  journal::FixedPart& fixed() { return writer_.fixed(); }

  // Returns the finding's tally, if there was room for it.
  std::optional<uint32_t> Report(Finding finding, bool if_killed) {
    const size_t key = absl::HashOf(RepeatKey(finding), if_killed);
    if (const std::optional<uint32_t> tally = CountRepeat(key, finding.count)) return tally;
    const bool is_note = finding.severity == Severity::kNote;
    const Priority priority = is_note ? Priority::kUseful : Priority::kVital;
    std::optional<uint32_t> tally;
    if (HasFreeTally(priority)) {
      Finding unused = finding;
      ResolvePlaces(unused, [&](StackId stack) {
        writer_.AppendStack(stack, priority);
        return std::vector<Frame>();
      });
      tally = Log(key, finding.count, journal::LoggedFinding{next_tally(), if_killed, finding},
                  priority);
    }
    if (if_killed) return tally;
    if (!tally) ++fixed().header.lost[static_cast<size_t>(finding.severity)];
    if (is_note ? options_.notes && tally : true) Announce(std::move(finding), tally.has_value());
    return tally;
  }

  void Unchecked(absl::string_view what, absl::string_view why) {
    if (!HasFreeTally(Priority::kUseful) && !tallies_.contains(absl::HashOf(what, why))) {
      what = "more";
      why = "there are too many to list";
    }
    const size_t key = absl::HashOf(what, why);
    if (CountRepeat(key, 1) || !HasFreeTally(Priority::kVital)) return;
    Log(key, 1, journal::Gap{next_tally(), std::string(what), std::string(why)}, Priority::kVital);
  }

  void Finish() {
    fixed().header.finished = 1;
    if (options_.quiet && !options_.log_dir.empty()) return;
    ReviewBuilder builder(symbolizer_, {.resolve_notes = options_.notes});
    builder.Add(ParseJournal(writer_.bytes()));
    const Review& review = builder.review();
    if (!options_.quiet) PrintToStderr(SummaryText(review, ColourFor(STDERR_FILENO)));
    if (options_.log_dir.empty() && !review.HasAtLeast(Severity::kWarning)) {
      unlink(writer_.path().c_str());
    }
  }

 private:
  // Recognises most repeats without symbolising. MergeKey() catches the rest.
  size_t RepeatKey(const Finding& finding) {
    size_t places = 0;  // A sum, so that the order of the sites does not matter.
    for (const Site& site : finding.sites) {
      size_t place = site.stack == StackId::kNone ? 0 : InnermostHash(site.stack);
      for (const Frame& frame : site.frames) {
        place = absl::HashOf(place, frame.file, frame.line, frame.function, frame.offset);
      }
      places += place;
    }
    if (places == 0) places = absl::HashOf(finding.message);
    return absl::HashOf(finding.rule, finding.severity, finding.kernel, places);
  }

  size_t InnermostHash(StackId stack) {
    auto [hash, is_new] = stack_hashes_.try_emplace(stack);
    if (is_new) {
      std::vector<uintptr_t> addresses = ReturnAddresses(stack);
      addresses.resize(kAddressesCompared);
      hash->second = absl::HashOf(addresses);
    }
    return hash->second;
  }

  uint32_t next_tally() const { return tallies_.size(); }

  bool HasFreeTally(Priority priority) const {
    return next_tally() < journal::kTallies / (priority == Priority::kVital ? 1 : 2);
  }

  std::optional<uint32_t> CountRepeat(size_t key, uint64_t count) {
    const auto known = tallies_.find(key);
    if (known == tallies_.end()) return std::nullopt;
    fixed().tallies[known->second] += count;
    return known->second;
  }

  std::optional<uint32_t> Log(size_t key, uint64_t count, const journal::Entry& entry,
                              Priority priority) {
    const uint32_t tally = next_tally();
    fixed().tallies[tally] = count;
    if (!writer_.Append(entry, priority)) return std::nullopt;
    return tallies_[key] = tally;
  }

  const std::vector<Frame>& FramesOf(StackId stack) {
    auto [frames, is_new] = frames_.try_emplace(stack);
    if (is_new) {
      frames->second = symbolizer_.Symbolize(
          writer_.Locate(stack), [this](uint32_t id) { return &writer_.modules()[id]; });
      writer_.Append(journal::Frames{stack, frames->second}, Priority::kUseful);
    }
    return frames->second;
  }

  // Prints a new finding, or wakes whoever follows the journal. What the journal could not take
  // is printed even when quiet.
  void Announce(Finding finding, bool logged) {
    if (!logged && announced_.size() >= journal::kTallies) return;
    ResolvePlaces(finding, [this](StackId stack) { return FramesOf(stack); });
    ++fixed().header.alerts;
    const bool is_new = announced_.insert(absl::HashOf(MergeKey(finding))).second;
    if (is_new && (!options_.quiet || !logged || !writer_.status().ok())) {
      PrintToStderr(FindingText(finding, ColourFor(STDERR_FILENO)) + "\n");
    }
  }

  const Options& options_;
  JournalWriter writer_;
  Symbolizer symbolizer_;
  absl::flat_hash_map<size_t, uint32_t> tallies_;  // By the key of a finding or a gap.
  absl::flat_hash_map<StackId, size_t> stack_hashes_;
  std::map<StackId, std::vector<Frame>> frames_;
  std::set<size_t> announced_;
};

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
  if (!options_.log_dir.empty()) options_.log_dir = AbsolutePath(options_.log_dir);
  session();
  // The child must not wait for the lock: the thread that held it is not there to release it.
  pthread_atfork(nullptr, nullptr, [] {
    ProcessReporter& self = Start();
    std::construct_at(&self.mutex_);
    self.session_ = nullptr;
    thread_ = nullptr;
  });
}

ProcessReporter::Session& ProcessReporter::session() {
  if (session_ == nullptr) session_ = new Session(options_, PrepareLogDirectory(options_.log_dir));
  return *session_;
}

void ProcessReporter::Report(Finding finding) {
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

void ProcessReporter::Unchecked(absl::string_view what, absl::string_view why) {
  Lock lock(mutex_);
  session().Unchecked(what, why);
}

void ProcessReporter::CountWithoutSlot(Counter counter) {
  static const pthread_key_t release_slot = [] {
    pthread_key_t key;
    pthread_key_create(&key, [](void*) {
      if (thread_ != nullptr) std::atomic_ref(std::exchange(thread_, nullptr)->id) = 0;
    });
    return key;
  }();
  Lock lock(mutex_);
  journal::FixedPart& fixed = session().fixed();
  ++fixed.shared_counters[static_cast<size_t>(counter)];
  for (journal::Thread& slot : fixed.threads) {
    if (std::atomic_ref(slot.id) != 0) continue;
    slot.id = gettid();
    thread_ = &slot;
    pthread_setspecific(release_slot, thread_);
    return;
  }
}

void ProcessReporter::Finish() {
  Lock lock(mutex_);
  if (session_ != nullptr) session_->Finish();
}

}  // namespace clsan
