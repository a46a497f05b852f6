// Compares the tracker with brute force: a graph of every ordering edge in the specification, and
// reachability in it. CLSAN_MODEL_PROGRAMS sets the number of random programs.
#include <gtest/gtest.h>

#include <bitset>
#include <cstdlib>
#include <random>
#include <set>
#include <vector>

#include "tracker/tracker.h"

namespace clsan {
namespace {

constexpr int kSteps = 40;
constexpr int kMaxNodes = 4 * kSteps;
constexpr uint64_t kBufferSize = 32;

using Pair = std::pair<uint64_t, uint64_t>;  // Command numbers, the lower first.

class Graph {
 public:
  int AddNode() {
    before_.emplace_back();
    return static_cast<int>(before_.size()) - 1;
  }
  void AddEdge(int from, int to) { before_[to].set(from); }

  void Close() {
    for (size_t via = 0; via < before_.size(); ++via) {
      for (auto& before : before_) {
        if (before[via]) before |= before_[via];
      }
    }
  }
  bool Reaches(int from, int to) const { return before_[to][from]; }

 private:
  std::vector<std::bitset<kMaxNodes>> before_;
};

// Makes one random program, and plays it to both the tracker and the graph.
class RandomProgram : public Observer {
 public:
  explicit RandomProgram(uint64_t seed) : random_(seed) {
    for (int count = 1 + Below(3); count > 0; --count) {
      Queue& queue = Make<Queue>();
      queue.in_order = Below(2) == 0;
      queues_.push_back({&queue});
    }
    for (int count = 1 + Below(3); count > 0; --count) AddBuffer();
    for (int step = 0; step < kSteps; ++step) Step();
    while (!closed_gates_.empty()) OpenGate();
    graph_.Close();
  }

  ~RandomProgram() override {
    for (Object* object : objects_) tracker_.objects().Release(*object, {});
  }

  const std::set<Pair>& reported() const { return reported_; }

  std::set<Pair> TrueConflicts() const {
    std::set<Pair> conflicts;
    for (const Use& later : uses_) {
      for (const Use& earlier : uses_) {
        if (earlier.number < later.number && Clash(earlier, later) && !Ordered(earlier, later) &&
            !Ordered(later, earlier)) {
          conflicts.insert({earlier.number, later.number});
        }
      }
    }
    return conflicts;
  }

 private:
  struct ModelQueue {
    Queue* queue;
    std::vector<int> commands;
    std::vector<int> barriers;
  };
  struct ModelEvent {
    Ref<const Command> command;
    int node;
  };
  struct Use {
    uint64_t number;
    int first_node;
    int last_node;  // -1 while a mapping is open.
    const Queue* queue;
    Memory* memory;
    std::bitset<kBufferSize> bytes;
    bool write;
    Ref<Mapping> mapping;
  };

  void OnConflict(const Conflict& conflict) override {
    reported_.insert({conflict.earlier.command->number, conflict.later.command->number});
  }

  bool Ordered(const Use& a, const Use& b) const {
    return a.last_node >= 0 && graph_.Reaches(a.last_node, b.first_node);
  }

  static bool Clash(const Use& a, const Use& b) {
    if (&a.memory->Root() != &b.memory->Root() || !(a.write || b.write)) return false;
    const bool share_bytes = (a.bytes & b.bytes).any();
    if (a.mapping && b.mapping) return share_bytes;
    if (a.mapping || b.mapping || a.memory != b.memory)
      return a.memory->extent.Overlaps(b.memory->extent);
    return share_bytes || a.queue != b.queue;
  }

  int Below(size_t limit) { return static_cast<int>(random_() % limit); }

  template <typename T>
  T& Pick(std::vector<T>& from) {
    return from[Below(from.size())];
  }

  const void* NewHandle() { return reinterpret_cast<const void*>(objects_.size() + 1); }

  template <typename T>
  T& Make(Object* parent = nullptr) {
    T& object = tracker_.objects().Add<T>(T::kKind, NewHandle(), {}, parent);
    objects_.push_back(&object);
    return object;
  }

  Range RandomRange(Range within) {
    const uint64_t begin = within.begin + Below(within.size());
    return {begin, begin + 1 + Below(within.end - begin)};
  }

  void AddBuffer() {
    Memory& buffer = Make<Memory>();
    buffer.type = MemoryType::kBuffer;
    buffer.extent = {0, kBufferSize};
    memory_.push_back(&buffer);
    for (int count = Below(3); count > 0; --count) {
      Memory& sub = Make<Memory>(&buffer);
      sub.type = MemoryType::kSubBuffer;
      sub.root = &buffer;
      sub.extent = RandomRange(buffer.extent);
      memory_.push_back(&sub);
    }
  }

  // A new point in the host's program order.
  int HostStep() {
    const int node = graph_.AddNode();
    graph_.AddEdge(host_, node);
    return host_ = node;
  }

  // Waits, unless a user event would make that a deadlock.
  void WaitFor(const Clock& clock, const std::vector<int>& nodes) {
    if (clock.ClosedGate() != nullptr) return;
    clock.MarkDone();
    const int now = HostStep();
    for (const int node : nodes) graph_.AddEdge(node, now);
  }

  void WaitFor(const ModelEvent& event) { WaitFor(event.command->Through(), {event.node}); }

  void OpenGate() {
    std::swap(Pick(closed_gates_), closed_gates_.back());
    const auto [event, node] = closed_gates_.back();
    closed_gates_.pop_back();
    graph_.AddEdge(HostStep(), node);
    tracker_.SetUserEvent(*event, /*failed=*/false);
  }

  ModelEvent Enqueue(Description& description) {
    ModelQueue& queue = Pick(queues_);
    const int node = graph_.AddNode();
    graph_.AddEdge(host_, node);
    for (int count = events_.empty() ? 0 : Below(3); count > 0; --count) {
      const ModelEvent& wait =
          events_[events_.size() - 1 - Below(std::min<size_t>(events_.size(), 5))];
      description.waits.push_back(wait.command.get());
      graph_.AddEdge(wait.node, node);
    }
    const bool after_all = queue.queue->in_order ||
                           (description.ordering != Ordering::kWork && description.waits.empty());
    for (const int earlier : after_all ? queue.commands : queue.barriers)
      graph_.AddEdge(earlier, node);
    queue.commands.push_back(node);
    if (description.ordering == Ordering::kBarrier) queue.barriers.push_back(node);
    description.queue = queue.queue;
    return events_.emplace_back(ModelEvent{tracker_.Submit(description).get(), node});
  }

  void UseMemory(bool as_mapping) {
    Memory* memory = Pick(memory_);
    const Range hull = RandomRange(memory->extent);
    const uint64_t pitch = 1 + Below(hull.size());
    const uint64_t width = 1 + Below(pitch);
    const uint64_t rows = hull.size() / pitch;
    const Region region = Region::Rect({hull.begin, 0, 0}, {width, rows, 1}, pitch, 0);
    Use use{.memory = memory, .write = Below(3) == 0};
    for (uint64_t row = 0; row < rows; ++row) {
      for (uint64_t byte = 0; byte < width; ++byte) use.bytes.set(hull.begin + row * pitch + byte);
    }

    Description description;
    if (as_mapping) {
      use.mapping = description.opens = Ref<Mapping>::Make();
      use.mapping->memory = memory;
      use.mapping->region = region;
      use.mapping->writable = use.write;
    } else {
      description.accesses.push_back({.memory = memory, .region = region, .write = use.write});
    }
    const ModelEvent event = Enqueue(description);
    use.number = event.command->number;
    use.queue = description.queue;
    use.first_node = event.node;
    use.last_node = as_mapping ? -1 : event.node;
    if (as_mapping) {
      const uint64_t address = use.number * kBufferSize;
      tracker_.SetMapped(*use.mapping, region.Shifted(address), address + hull.begin);
    }
    uses_.push_back(use);
    if (Below(as_mapping ? 2 : 5) == 0) WaitFor(event);
  }

  void Unmap() {
    for (Use& use : uses_) {
      if (use.last_node >= 0 || Below(4) == 0) continue;
      Description description{.closes = use.mapping};
      use.last_node = Enqueue(description).node;
      return;
    }
  }

  void Step() {
    const int choice = Below(20);
    if (choice < 7) {
      UseMemory(/*as_mapping=*/choice == 0);
    } else if (choice < 10) {
      Unmap();
    } else if (choice < 13) {
      Description description{.ordering = choice == 10 ? Ordering::kMarker : Ordering::kBarrier};
      Enqueue(description);
    } else if (choice < 15) {
      if (!events_.empty()) WaitFor(Pick(events_));
    } else if (choice < 17) {
      const ModelQueue& queue = Pick(queues_);
      WaitFor(queue.queue->Everything(), queue.commands);
    } else if (choice == 17) {
      Event& gate = tracker_.AddUserEvent(NewHandle(), {}, nullptr);
      objects_.push_back(&gate);
      closed_gates_.emplace_back(&gate, graph_.AddNode());
      events_.push_back({gate.command, closed_gates_.back().second});
    } else if (!closed_gates_.empty()) {
      OpenGate();
    }
  }

  std::mt19937_64 random_;
  Tracker tracker_{*this};
  Graph graph_;
  int host_ = graph_.AddNode();
  std::vector<Object*> objects_;
  std::vector<ModelQueue> queues_;
  std::vector<Memory*> memory_;
  std::vector<ModelEvent> events_;
  std::vector<std::pair<const Event*, int>> closed_gates_;
  std::vector<Use> uses_;
  std::set<Pair> reported_;
};

std::set<uint64_t> LaterCommands(const std::set<Pair>& pairs) {
  std::set<uint64_t> commands;
  for (const Pair& pair : pairs) commands.insert(pair.second);
  return commands;
}

// The tracker names some of a command's rivals, not all. So every pair that it reports must be
// true, and every command that has an earlier rival must be reported.
TEST(Tracker, AgreesWithReachability) {
  const char* wanted = std::getenv("CLSAN_MODEL_PROGRAMS");
  const uint64_t programs = wanted != nullptr ? std::strtoull(wanted, nullptr, 10) : 3000;
  uint64_t clean = 0;
  for (uint64_t seed = 0; seed < programs; ++seed) {
    const RandomProgram program(seed);
    const std::set<Pair> truth = program.TrueConflicts();
    for (const Pair& pair : program.reported()) {
      ASSERT_TRUE(truth.contains(pair))
          << "seed " << seed << ": #" << pair.first << ", #" << pair.second;
    }
    ASSERT_EQ(LaterCommands(program.reported()), LaterCommands(truth)) << "seed " << seed;
    clean += truth.empty();
  }
  EXPECT_GT(clean, programs / 10);
  EXPECT_LT(clean, programs * 9 / 10);
}

}  // namespace
}  // namespace clsan
