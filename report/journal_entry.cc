#include "report/journal_entry.h"

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "report/catalogue.h"

#define CLSAN_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

namespace clsan {

using Json = nlohmann::json;

static void to_json(Json& json, Rule rule) { json = std::string(Describe(rule).name); }

static void from_json(const Json& json, Rule& rule) {
  const absl::StatusOr<Rule> found = FindRule(json.get<std::string>());
  if (!found.ok()) throw std::out_of_range("rule");
  rule = *found;
}

NLOHMANN_JSON_SERIALIZE_ENUM(Severity, {{Severity::kError, "error"},
                                        {Severity::kWarning, "warning"},
                                        {Severity::kNote, "note"}})
CLSAN_FIELDS(Frame, function, file, line, text, module, offset)
CLSAN_FIELDS(Site, intro, stack, frames, detail)
CLSAN_FIELDS(Timeline::Step, command, queue, name, after, at_fault)
CLSAN_FIELDS(Timeline, steps)
CLSAN_FIELDS(ByteMap::Span, label, begin, end, at_fault)
CLSAN_FIELDS(ByteMap, name, size, spans)
CLSAN_FIELDS(Finding, rule, severity, message, sites, notes, fix, kernel, timeline, bytes)

namespace journal {

// Stacks are most of a log, and "MODULE+OFFSET ..." is several times as fast as nested arrays.
static void to_json(Json& json, const std::vector<Address>& calls) {
  json = absl::StrJoin(calls, " ", [](std::string* text, const Address& call) {
    absl::StrAppend(text, call.module, "+", call.offset);
  });
}

static void from_json(const Json& json, std::vector<Address>& calls) {
  const auto& text = json.get_ref<const std::string&>();
  for (absl::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    const size_t plus = word.find('+');
    Address& call = calls.emplace_back();
    if (!absl::SimpleAtoi(word.substr(0, plus), &call.module) ||
        !absl::SimpleAtoi(word.substr(plus + 1), &call.offset)) {
      throw std::out_of_range("address");
    }
  }
}

CLSAN_FIELDS(Process, host, pid, rank, program)
CLSAN_FIELDS(Module, id, path, build_id, function)
CLSAN_FIELDS(Stack, id, calls)
CLSAN_FIELDS(Frames, id, frames)
CLSAN_FIELDS(Function, id, name)
CLSAN_FIELDS(LoggedFinding, tally, if_killed, finding)
CLSAN_FIELDS(Gap, tally, what, why)

namespace {

// In the order of Entry's alternatives.
constexpr const char* kKinds[] = {"process",  "module",  "stack",    "frames",
                                  "function", "finding", "unchecked"};
static_assert(std::size(kKinds) == std::variant_size_v<Entry>);

template <size_t kIndex = 0>
std::optional<Entry> DecodeKind(absl::string_view kind, const Json& fields) {
  if constexpr (kIndex == std::size(kKinds)) {
    return std::nullopt;
  } else {
    if (kind != kKinds[kIndex]) return DecodeKind<kIndex + 1>(kind, fields);
    return fields.get<std::variant_alternative_t<kIndex, Entry>>();
  }
}

}  // namespace

std::string Encode(const Entry& entry) {
  const Json fields = std::visit([](const auto& value) { return Json(value); }, entry);
  return std::string(kKinds[entry.index()]) + ' ' +
         fields.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::optional<Entry> Decode(absl::string_view line) {
  const absl::string_view kind = line.substr(0, line.find(' '));
  try {
    return DecodeKind(kind, Json::parse(line.begin() + kind.size(), line.end()));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace journal
}  // namespace clsan
