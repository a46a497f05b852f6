// Each test runs a reporter in a process of its own, and looks at what that process left behind.
#include "report/process_reporter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "report/log_directory.h"
#include "report/review.h"

namespace clsan {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::KilledBySignal;
using ::testing::Not;

[[gnu::noinline]] StackId Here() { return CaptureStack(__builtin_dwarf_cfa()); }

Finding Race(StackId one, StackId other, Severity severity = Severity::kError) {
  return {.rule = Rule::kCommandRace,
          .severity = severity,
          .message = "a race with " + At(other),
          .sites = {{.stack = one}, {.intro = "the other side", .stack = other}},
          .fix = "wait"};
}

class ProcessReporterTest : public ::testing::Test {
 protected:
  ProcessReporterTest() {
    std::filesystem::create_directories(directory_);
    setenv("TMPDIR", directory_.c_str(), 1);
    unsetenv(kOptionsVariable);
  }
  ~ProcessReporterTest() override { std::filesystem::remove_all(directory_); }

  Review Read() {
    Symbolizer symbolizer;
    ReviewBuilder builder(symbolizer, {});
    for (const std::string& path : FindJournals(directory_)) builder.Add(ReadJournal(path));
    return std::move(builder).Build();
  }

  static inline const std::string directory_ = ::testing::TempDir() + "process_reporter";
};

// Runs `body` with a new reporter, then exits normally.
template <typename Body>
void RunToExit(Body body) {
  body(ProcessReporter::Start());
  ProcessReporter::Start().Finish();
  _exit(0);
}

TEST_F(ProcessReporterTest, PrintsBothSidesWithTheirSourceLines) {
  const auto body = [](Reporter& reporter) {
    const StackId earlier = Here();
    reporter.Report(Race(Here(), earlier));
  };
  EXPECT_EXIT(RunToExit(body), ExitedWithCode(0),
              AllOf(ContainsRegex(R"(error\[command-race\]: a race with process_rep.*cc:[0-9]+)"),
                    HasSubstr("|     const StackId earlier = Here();"), HasSubstr("fix: wait"),
                    HasSubstr("1 error, 0 warnings")));
}

TEST_F(ProcessReporterTest, ReportsFromASmallStack) {
  const auto body = [](Reporter&) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 32 << 10);
    const auto report = [](void*) -> void* {
      ProcessReporter::Start().Report(Race(Here(), Here()));
      return nullptr;
    };
    pthread_t thread;
    pthread_create(&thread, &small, report, nullptr);
    pthread_join(thread, nullptr);
  };
  EXPECT_EXIT(RunToExit(body), ExitedWithCode(0), HasSubstr(".Report(Race(Here(), Here()));"));
}

TEST_F(ProcessReporterTest, MergesRepeatsWithTheirSitesInAnyOrder) {
  const auto body = [](Reporter& reporter) {
    const StackId one = Here();
    const StackId other = Here();
    for (int i = 0; i < 500; ++i) reporter.Report(i % 2 ? Race(one, other) : Race(other, one));
  };
  EXPECT_EXIT(RunToExit(body), ExitedWithCode(0), HasSubstr("500 times"));
  EXPECT_EQ(Read().findings.size(), 1);
}

TEST_F(ProcessReporterTest, ARunWithOnlyNotesPrintsTheSummaryAndLeavesNothing) {
  const auto body = [](Reporter& reporter) {
    reporter.Report(Race(Here(), Here(), Severity::kNote));
    reporter.Unchecked("kernel blur", "it came from a binary");
  };
  EXPECT_EXIT(RunToExit(body), ExitedWithCode(0),
              AllOf(HasSubstr("0 warnings, 1 note"), Not(HasSubstr("command-race")),
                    HasSubstr("not checked: kernel blur: it came from a binary")));
  EXPECT_THAT(FindJournals(directory_), IsEmpty());
}

TEST_F(ProcessReporterTest, ABadOptionCostsOnlyItself) {
  setenv(kOptionsVariable, "levle=host:notes=1", 1);
  const auto body = [](Reporter& reporter) {
    reporter.Report(Race(Here(), Here(), Severity::kNote));
  };
  EXPECT_EXIT(RunToExit(body), ExitedWithCode(0),
              AllOf(HasSubstr("did you mean 'level'"), HasSubstr("note[command-race]")));
}

TEST_F(ProcessReporterTest, CountsAndPendingFindingsSurviveSigkill) {
  const auto body = [](Reporter& reporter) {
    std::vector<std::thread> threads(300);
    for (std::thread& thread : threads) {
      thread = std::thread([&] {
        for (int i = 0; i < 50; ++i) reporter.Count(Counter::kCalls);
      });
    }
    for (std::thread& thread : threads) thread.join();
    reporter.Withdraw(reporter.ReportIfKilled({.rule = Rule::kMissingFlush, .message = "ended"}));
    reporter.ReportIfKilled({.rule = Rule::kDeadlock, .message = "endless"});
    raise(SIGKILL);
  };
  EXPECT_EXIT(RunToExit(body), KilledBySignal(SIGKILL), "^$");
  const Review review = Read();
  EXPECT_EQ(review.Total(Counter::kCalls), 15000);
  ASSERT_EQ(review.findings.size(), 1);
  EXPECT_EQ(review.findings[0].rule, Rule::kDeadlock);
}

TEST_F(ProcessReporterTest, AForkedChildStartsAJournalOnlyWhenItReports) {
  const auto body = [](Reporter& reporter) {
    reporter.Report(Race(Here(), Here()));
    reporter.Count(Counter::kCalls);
    for (bool reports : {false, true}) {
      if (fork() == 0) {
        if (reports) reporter.Count(Counter::kCalls);
        _exit(0);
      }
      wait(nullptr);
    }
  };
  EXPECT_EXIT(RunToExit(body), ExitedWithCode(0), HasSubstr("checked: 1 call,"));
  const Review review = Read();
  EXPECT_EQ(review.processes.size(), 2);
  EXPECT_EQ(review.Total(Counter::kCalls), 2);
}

TEST_F(ProcessReporterTest, AFloodOfNotesLeavesRoomForErrors) {
  const auto body = [](Reporter& reporter) {
    for (size_t i = 0; i < journal::kTallies; ++i) {
      reporter.Report({.severity = Severity::kNote, .message = std::to_string(i)});
    }
    reporter.Report(Race(Here(), Here()));
  };
  EXPECT_EXIT(RunToExit(body), ExitedWithCode(0), HasSubstr("not recorded: 2048 notes"));
  EXPECT_EQ(Read().Total(Severity::kError), 1);
}

}  // namespace
}  // namespace clsan
