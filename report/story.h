// What a process was doing when it died, or is doing now, from the fixed part of its journal.
#ifndef CLSAN_REPORT_STORY_H_
#define CLSAN_REPORT_STORY_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "report/journal_reader.h"

namespace clsan {

struct Story {
  // A call, a command or a mapping.
  struct Item {
    std::string what;
    std::string detail;  // Its arguments, and what it waits for.
    std::vector<Frame> frames;
  };

  struct Thread {
    uint32_t id = 0;
    std::optional<Item> inside;
    std::vector<Item> last_calls;  // Those that returned, oldest first.
  };

  // Long lists have an item without frames in place of their middle.
  std::vector<Thread> threads;
  std::vector<Item> commands;
  std::vector<Item> mappings;
};

Story TellStory(const Journal& journal, absl::FunctionRef<std::vector<Frame>(StackId)> frames_of);

}  // namespace clsan

#endif  // CLSAN_REPORT_STORY_H_
