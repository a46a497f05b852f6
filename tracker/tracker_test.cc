#include "tracker/tracker.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace clsan {
namespace {

std::set<uint64_t> BytesOf(const Region& region) {
  std::set<uint64_t> bytes;
  region.ForEachRun([&](Range run) {
    for (uint64_t byte = run.begin; byte < run.end; ++byte) bytes.insert(byte);
  });
  return bytes;
}

TEST(Region, MatchesItsBytes) {
  std::mt19937 random(1);
  const auto make = [&](std::set<uint64_t>& bytes) {
    const Region::Triple origin = {random() % 4, random() % 3, random() % 2};
    const Region::Triple size = {1 + random() % 4, 1 + random() % 3, 1 + random() % 3};
    const uint64_t row = size[0] + random() % 4;
    const uint64_t slice = row * (size[1] + random() % 2);
    for (uint64_t i = 0; i < size[0] * size[1] * size[2]; ++i) {
      bytes.insert(origin[0] + i % size[0] + (origin[1] + i / size[0] % size[1]) * row +
                   (origin[2] + i / size[0] / size[1]) * slice);
    }
    return Region::Rect(origin, size, row, slice);
  };
  for (int round = 0; round < 3000; ++round) {
    std::set<uint64_t> bytes_a;
    std::set<uint64_t> bytes_b;
    const Region a = make(bytes_a);
    const Region b = make(bytes_b);
    ASSERT_EQ(BytesOf(a), bytes_a);
    ASSERT_EQ(a.row_count() * a.row_size(), bytes_a.size());
    std::erase_if(bytes_b, [&](uint64_t byte) { return !bytes_a.contains(byte); });
    ASSERT_EQ(a.FirstSharedByte(b),
              bytes_b.empty() ? std::nullopt : std::optional(*bytes_b.begin()));
  }
}

TEST(Region, IsEmptyForNonsense) {
  EXPECT_TRUE(Region::Run(~uint64_t{0}, 2).empty());
  EXPECT_TRUE(Region::Rect({0, 0, 0}, {8, 2, 1}, 4, 0).empty());
  EXPECT_TRUE(Region::Rect({0, 1ULL << 40, 0}, {8, 2, 1}, 1ULL << 40, 0).empty());
}

TEST(RangeIndex, FindsExactlyTheOverlapping) {
  std::mt19937 random(2);
  RangeIndex<size_t> index;
  std::vector<Range> ranges;
  for (int round = 0; round < 300; ++round) {
    const uint64_t begin = random() % 5000;
    const Range range = {begin, begin + 1 + random() % (1U << (random() % 12))};
    std::set<size_t> found;
    index.Overlapping(range, [&](size_t id) {
      found.insert(id);
      return Visit::kKeep;
    });
    for (size_t id = 0; id < ranges.size(); ++id)
      ASSERT_EQ(found.contains(id), ranges[id].Overlaps(range));
    index.Insert(range, ranges.size());
    ranges.push_back(range);
  }
}

class OneBuffer : public ::testing::Test, public Observer {
 protected:
  OneBuffer() {
    buffer_.type = MemoryType::kBuffer;
    buffer_.extent = {0, 1 << 20};
    unordered_.in_order = false;
  }
  ~OneBuffer() override { tracker_.objects().Release(buffer_, {}); }

  void OnConflict(const Conflict& conflict) override { conflicts_.push_back(conflict); }

  Ref<Command> Write(Queue& queue, Range bytes) {
    Description description{.queue = &queue,
                            .accesses = {{.memory = &buffer_, .region = bytes, .write = true}}};
    return tracker_.Submit(description);
  }

  Ref<Command> Launch(Queue& queue) {
    Description description{.queue = &queue,
                            .accesses = {{.memory = &buffer_,
                                          .region = buffer_.extent,
                                          .write = true,
                                          .basis = Basis::kSource,
                                          .argument = 0}},
                            .awaits_footprints = true};
    return tracker_.Submit(description);
  }

  Tracker tracker_{*this};
  Memory& buffer_ = tracker_.objects().Add<Memory>(Memory::kKind, "buffer", {}, nullptr);
  Queue& ordered_ = tracker_.objects().Add<Queue>(Queue::kKind, "ordered", {}, nullptr);
  Queue& unordered_ = tracker_.objects().Add<Queue>(Queue::kKind, "unordered", {}, nullptr);
  std::vector<Conflict> conflicts_;
};

TEST_F(OneBuffer, RepeatedCommandsAreOneRecordWithoutAnyWait) {
  for (int i = 0; i < 10000; ++i) Write(ordered_, {0, 64});
  EXPECT_EQ(buffer_.history.Size(), 1);
}

TEST_F(OneBuffer, FinishedCommandsAreRetired) {
  for (uint64_t i = 0; i < 10000; ++i) {
    Write(unordered_, {i, i + 1});
    if (i % 100 == 0) unordered_.Everything().MarkDone();
  }
  EXPECT_LT(buffer_.history.Size(), 300);
  EXPECT_TRUE(conflicts_.empty());
}

TEST_F(OneBuffer, ARefusedCommandHoldsNothingBack) {
  const Event& gate = tracker_.AddUserEvent("gate", {}, nullptr);
  Description refused{.queue = &ordered_, .waits = {gate.command.get()}};
  tracker_.Cancel(refused, *tracker_.Submit(refused));
  EXPECT_EQ(Write(ordered_, {0, 64})->after.ClosedGate(), nullptr);
}

TEST_F(OneBuffer, AFootprintDecidesAWaitingConflict) {
  const Ref<Command> launch = Launch(unordered_);
  Write(unordered_, {96, 200});
  EXPECT_TRUE(conflicts_.empty());
  tracker_.SetFootprints(*launch, {{.written = {0, 100}}});
  ASSERT_EQ(conflicts_.size(), 1);
  EXPECT_EQ(conflicts_[0].shared_bytes, Conflict::SharedBytes::kProven);
}

TEST_F(OneBuffer, AnUnmeasuredArgumentStaysAGuess) {
  const Ref<Command> launch = Launch(unordered_);
  Write(unordered_, {96, 200});
  tracker_.SetFootprints(*launch, {{.measured = false}});
  ASSERT_EQ(conflicts_.size(), 1);
  EXPECT_EQ(conflicts_[0].shared_bytes, Conflict::SharedBytes::kPossible);
}

TEST_F(OneBuffer, LaunchesMeasuredToOnlyReadDoNotConflict) {
  const Ref<Command> launches[] = {Launch(ordered_), Launch(unordered_)};
  for (const Ref<Command>& launch : launches) tracker_.SetFootprints(*launch, {{.read = {0, 100}}});
  EXPECT_TRUE(conflicts_.empty());
}

}  // namespace
}  // namespace clsan
