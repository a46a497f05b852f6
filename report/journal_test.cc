#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cstddef>
#include <random>

#include "report/html_format.h"
#include "report/journal_reader.h"
#include "report/journal_writer.h"
#include "report/json_format.h"
#include "report/junit_format.h"
#include "report/text_format.h"

namespace clsan {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Priority = JournalWriter::Priority;

// A journal as the first release wrote it, spelt out without the help of journal_format.h.
std::string VersionOne() {
  constexpr size_t kThreads = 192;
  constexpr size_t kTallies = kThreads + 256 * 448;
  constexpr size_t kCommands = kTallies + 4096 * 8 + 64;
  constexpr size_t kMappings = kCommands + 64 * 512;
  constexpr size_t kLog = kMappings + 256 * 40;
  const std::string log = R"(process {"host":"node7","pid":41,"rank":2,"program":"/gone/app"}
module {"id":0,"path":"/gone/app","build_id":"ab"}
stack {"id":1,"calls":"0+4660"}
stack {"id":2,"calls":"0+4700"}
function {"id":9,"name":"clFinish"}
function {"id":8,"name":"clEnqueueNDRangeKernel"}
finding {"tally":0,"finding":{"rule":"bad-unmap","severity":"error","message":"made at \u00011\u0002","sites":[{"stack":1}],"timeline":{"steps":[{"command":1,"queue":"q","name":"n","after":[1]}]},"bytes":{"name":"b","size":8,"spans":[{"begin":1,"end":4}]}}}
frames {"id":1,"frames":[{"function":"main","file":"app.c","line":7,"text":"unmap();"}]}
unchecked {"tally":1,"what":"kernel blur","why":"it is a binary"}
)";
  std::string bytes = "clsanjnl" + std::string(kLog - 8, '\0') + log;
  const auto put = [&](size_t offset, std::initializer_list<uint32_t> words) {
    std::memcpy(&bytes[offset], words.begin(), words.size() * sizeof(uint32_t));
  };
  put(8, {1, 0, kLog, 0, static_cast<uint32_t>(log.size())});
  put(kThreads, {41, 1, 100});  // Its id, one call in the ring, 100 counted.
  put(kThreads + 128, {9, 2});  // That call.
  put(kThreads + 384, {1, 0, 5, 0, 5, 0, 3, 0, 1, 1});  // What it waits for.
  put(kTallies, {12, 0, 1});
  put(kCommands, {5, 0, 8, 1, 1, 1});
  bytes.replace(kCommands + 56, 4, "blur");
  put(kCommands + 120, {2, 6});
  put(kMappings, {4, 0, 0, 1, 4, 6, 16, 0, 32});
  return bytes;
}

Review ReviewOf(absl::string_view bytes) {
  Symbolizer symbolizer;
  ReviewBuilder builder(symbolizer, {});
  builder.Add(ParseJournal(bytes));
  return std::move(builder).Build();
}

TEST(Journal, VersionOneReadsWithoutItsProgram) {
  const Review review = ReviewOf(VersionOne());
  EXPECT_THAT(review.problems, IsEmpty());
  ASSERT_EQ(review.findings.size(), 1);
  EXPECT_THAT(FindingText(review.findings[0], Colour::kOff),
              HasSubstr("made at app.c:7\n  --> app.c:7 in main\n  7 | unmap();"));
  EXPECT_THAT(SummaryText(review, Colour::kOff),
              AllOf(HasSubstr("12 times, in rank 2"), HasSubstr("100 calls"), HasSubstr("blur")));
  EXPECT_THAT(
      StoriesText(review),
      AllOf(HasSubstr("thread 41 is inside clFinish\n  --> app+0x125c"),
            HasSubstr("waits for command #5, and is held back by user event #3"),
            HasSubstr("#5 clEnqueueNDRangeKernel on queue #1"), HasSubstr("blur(buffer #6)"),
            HasSubstr("bytes 16..32 of buffer #6, mapped for writing by command #4")));
}

TEST(Journal, OneThatIsCutDamagedOrNewerGivesWhatItCan) {
  const auto expect = [](const std::string& bytes, const std::string& problem) {
    const Review review = ReviewOf(bytes);
    EXPECT_THAT(review.problems, ElementsAre(HasSubstr(problem)));
    EXPECT_EQ(review.findings.size(), 1) << problem;
  };
  const std::string whole = VersionOne();
  expect(whole.substr(0, whole.size() - 9), "cut short");
  expect(std::string(whole).replace(whole.find("function {"), 12, 12, '\0'), "skipped 1 record");
  expect(std::string(whole).replace(0, 1, "?"), "header is damaged");
  expect(std::string(whole).replace(8, 1, "\2"), "has format 2");
  EXPECT_THAT(ReviewOf("text").problems, ElementsAre(HasSubstr("not a clsan journal")));
}

TEST(Journal, AnyDamageStillGivesEveryFormat) {
  const std::string whole = VersionOne();
  std::vector<size_t> used;  // Damage matters most near the bytes that are not zero.
  for (size_t i = 0; i < whole.size(); ++i) {
    if (whole[i] != 0) used.insert(used.end(), i < sizeof(journal::FixedPart) ? 8 : 1, i);
  }
  for (int round = 0; round < 3000; ++round) {
    std::mt19937 random(round);
    std::string bytes = whole;
    for (size_t n = 1 + random() % 24; n > 0; --n) {
      const size_t at = (used[random() % used.size()] + random() % 8) % bytes.size();
      bytes[at] = random() % 2 ? random() : "0123456789-\"[{\n\xff"[random() % 16];
    }
    if (round % 8 == 0) bytes.resize(used[random() % used.size()]);
    const Review review = ReviewOf(bytes);
    ASSERT_THAT(HtmlReport(review, {}), ::testing::EndsWith("</html>\n"));
    ASSERT_THAT(JunitReport(review, {}), HasSubstr("checked: "));
    ASSERT_THAT(JsonReport(review, {}), HasSubstr("\"coverage\""));
  }
}

TEST(Journal, KeepsRoomForFindingsWhenItCannotGrow) {
  JournalWriter writer(::testing::TempDir());
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit none{0, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &none);
  const journal::LoggedFinding entry{.finding = {.message = std::string(1000, 'x')}};
  size_t notes = 0;
  size_t errors = 0;
  while (writer.Append(entry, Priority::kUseful)) ++notes;
  while (writer.Append(entry, Priority::kVital)) ++errors;
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_GT(errors, 100);
  const Journal journal = ReadJournal(writer.path());
  EXPECT_THAT(journal.problems, IsEmpty());
  EXPECT_EQ(journal.findings.size(), notes + errors);
}

}  // namespace
}  // namespace clsan
