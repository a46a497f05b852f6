#include "report/story.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "report/places.h"
#include "report/spelling.h"

namespace clsan {
namespace {

using journal::Operand;

constexpr size_t kCallsShown = 8;
constexpr size_t kShownAtEachEnd = 6;

std::string ObjectName(const Operand& operand) {
  constexpr const char* kTypes[] = {"buffer",        "sub-buffer",  "image",  "SVM block",
                                    "memory object", "host memory", "sampler"};
  const auto type = static_cast<size_t>(operand.type);
  if (operand.type == Operand::Type::kHost) return kTypes[type];
  return absl::StrCat(type < std::size(kTypes) ? kTypes[type] : "object", " #", operand.object);
}

std::string Bytes(const Operand& operand) {
  if (operand.type == Operand::Type::kHost) {
    return absl::StrCat(Plural(operand.second - operand.first, "byte"), " at host address 0x",
                        absl::Hex(operand.first));
  }
  return absl::StrCat("bytes ", operand.first, "..", operand.second, " of ", ObjectName(operand));
}

// The type of an argument is unknown, so bits that make an everyday float are shown as one too.
std::string Value(uint64_t bits, uint64_t size) {
  if (size > sizeof bits) return absl::StrCat("a value of ", size, " bytes");
  const double real = size == sizeof(float) ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                            : std::bit_cast<double>(bits);
  if (std::abs(real) > 1e-12 && std::abs(real) < 1e12) {
    return absl::StrCat("0x", absl::Hex(bits), " (", real, ")");
  }
  return absl::StrCat(size == sizeof(int32_t) ? static_cast<int32_t>(bits)
                                              : static_cast<int64_t>(bits));
}

std::string Sizes(const Operand& operand) {
  std::vector<uint64_t> sizes = {operand.first, operand.second, operand.object};
  while (sizes.size() > 1 && sizes.back() == 0) sizes.pop_back();
  return absl::StrJoin(sizes, " x ");
}

std::vector<std::string> OperandTexts(const journal::Command& command) {
  std::vector<std::string> parts;
  std::vector<std::string> arguments;
  const auto operands = absl::MakeConstSpan(command.operands).subspan(0, command.operand_count);
  for (const Operand& operand : operands) {
    switch (operand.kind) {
      case Operand::Kind::kValue:
        arguments.push_back(Value(operand.first, operand.second));
        break;
      case Operand::Kind::kLocal:
        arguments.push_back(Plural(operand.second, "local byte"));
        break;
      case Operand::Kind::kObject:
        arguments.push_back(ObjectName(operand));
        break;
      case Operand::Kind::kRead:
        parts.push_back("reads " + Bytes(operand));
        break;
      case Operand::Kind::kWritten:
        parts.push_back("writes " + Bytes(operand));
        break;
      case Operand::Kind::kGlobalSize:
        parts.push_back("global size " + Sizes(operand));
        break;
      case Operand::Kind::kLocalSize:
        parts.push_back("local size " + Sizes(operand));
        break;
    }
  }
  if (operands.size() < command.operand_count) arguments.emplace_back("...");
  const absl::string_view kernel(command.kernel.data(),
                                 strnlen(command.kernel.data(), command.kernel.size()));
  if (!kernel.empty()) {
    parts.insert(parts.begin(), absl::StrCat(kernel, "(", absl::StrJoin(arguments, ", "), ")"));
  }
  return parts;
}

// Tells the first and the last few of `records`, and counts the rest.
template <typename Record, typename Tell>
std::vector<Story::Item> Ends(const std::map<uint64_t, const Record*>& records, bool has_unlisted,
                              Tell tell) {
  std::vector<Story::Item> items;
  size_t index = 0;
  for (const auto& [number, record] : records) {
    ++index;
    if (index <= kShownAtEachEnd || index + kShownAtEachEnd > records.size()) {
      items.push_back(tell(*record));
    }
  }
  const size_t left_out = records.size() - items.size();
  if (left_out > 0 || has_unlisted) {
    items.insert(items.begin() + std::min(items.size(), kShownAtEachEnd),
                 {absl::StrCat("... and ", has_unlisted ? "over " : "", left_out, " more")});
  }
  return items;
}

class Teller {
 public:
  Teller(const Journal& journal, absl::FunctionRef<std::vector<Frame>(StackId)> frames_of)
      : journal_(journal), fixed_(*journal.fixed), frames_of_(frames_of) {
    for (const journal::Command& command : fixed_.commands) {
      if (command.number != 0) commands_[command.number] = &command;
    }
  }

  Story Tell() {
    Story story;
    for (const journal::Thread& thread : fixed_.threads) {
      if (thread.id != 0 && thread.calls_made != 0) story.threads.push_back(TellThread(thread));
    }
    story.commands = Ends(commands_, fixed_.unlisted_commands != 0,
                          [this](const auto& command) { return TellCommand(command); });
    std::map<uint64_t, const journal::Mapping*> mappings;
    for (const journal::Mapping& mapping : fixed_.mappings) {
      if (mapping.command != 0) mappings[mapping.command] = &mapping;
    }
    story.mappings = Ends(mappings, fixed_.unlisted_mappings != 0, [this](const auto& mapping) {
      const bool writes = mapping.bytes.kind == Operand::Kind::kWritten;
      return Story::Item{
          .what = absl::StrCat(Bytes(mapping.bytes), ", mapped for ",
                               writes ? "writing" : "reading", " by command #", mapping.command),
          .frames = frames_of_(mapping.site.stack)};
    });
    return story;
  }

 private:
  std::string Function(const journal::CallSite& site) const {
    const auto name = journal_.functions.find(site.function);
    return name == journal_.functions.end() ? "an unknown call" : name->second;
  }

  std::string Awaited(const journal::Wait& wait) const {
    std::string text;
    if (wait.commands == 1) text = absl::StrCat("waits for command #", wait.first_command);
    if (wait.commands > 1) {
      text = absl::StrCat("waits for commands ", wait.commands == 2 ? "#" : "from #",
                          wait.first_command, wait.commands == 2 ? " and #" : " to #",
                          wait.last_command);
    }
    if (wait.user_event != 0) {
      absl::StrAppend(&text, text.empty() ? "is" : ", and is", " held back by user event #",
                      wait.user_event, " (created at ",
                      ShortPlace(frames_of_(wait.user_event_created)), "), which is not set");
    }
    return text;
  }

  Story::Item TellCommand(const journal::Command& command) const {
    std::vector<std::string> parts = OperandTexts(command);
    if (std::string awaited = Awaited(command.wait); !awaited.empty()) parts.push_back(awaited);
    return {absl::StrCat("#", command.number, " ", Function(command.site), " on queue #",
                         command.queue),
            absl::StrJoin(parts, "; "), frames_of_(command.site.stack)};
  }

  Story::Thread TellThread(const journal::Thread& thread) const {
    Story::Thread told{.id = thread.id};
    const uint32_t kept = std::min<uint32_t>(thread.calls_made, thread.calls.size());
    for (uint32_t age = 0; age < kept; ++age) {
      const uint32_t serial = thread.calls_made - age;
      const journal::Call& call = thread.calls[(serial - 1) % thread.calls.size()];
      if (call.returned == 0 && !told.inside) {
        told.inside = {Function(call.site),
                       serial == thread.waiting_call ? Awaited(thread.wait) : "",
                       frames_of_(call.site.stack)};
      } else if (call.returned != 0 && told.last_calls.size() < kCallsShown) {
        told.last_calls.push_back({Function(call.site),
                                   call.status == 0 ? "" : absl::StrCat("returned ", call.status),
                                   frames_of_(call.site.stack)});
      }
    }
    std::ranges::reverse(told.last_calls);
    return told;
  }

  const Journal& journal_;
  const journal::FixedPart& fixed_;
  absl::FunctionRef<std::vector<Frame>(StackId)> frames_of_;
  std::map<uint64_t, const journal::Command*> commands_;  // By number.
};

}  // namespace

Story TellStory(const Journal& journal, absl::FunctionRef<std::vector<Frame>(StackId)> frames_of) {
  return Teller(journal, frames_of).Tell();
}

}  // namespace clsan
