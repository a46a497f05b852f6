#include "report/suppressions.h"

#include <xxhash.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "report/catalogue.h"
#include "report/log_directory.h"
#include "report/places.h"
#include "report/spelling.h"

namespace clsan {
namespace {

using Field = Suppression::Field;

constexpr size_t kMaxFileSize = 1 << 20;

// As in the LLVM sanitizers: any part of the text, unless anchored by ^ or $, and * for any run.
bool PatternMatches(absl::string_view pattern, absl::string_view text) {
  const bool at_start = absl::ConsumePrefix(&pattern, "^");
  const bool at_end = absl::ConsumeSuffix(&pattern, "$");
  const std::vector<absl::string_view> pieces = absl::StrSplit(pattern, '*');
  for (size_t i = 0; i < pieces.size(); ++i) {
    const bool ends = at_end && i + 1 == pieces.size();
    if (ends && !absl::EndsWith(text, pieces[i])) return false;
    const size_t found = ends ? text.size() - pieces[i].size() : text.find(pieces[i]);
    if (found == text.npos || (at_start && i == 0 && found != 0)) return false;
    text.remove_prefix(found + pieces[i].size());
  }
  return true;
}

absl::StatusOr<std::vector<Rule>> ParseRules(absl::string_view names) {
  std::vector<Rule> rules;
  const std::string pattern = absl::StrCat("^", absl::AsciiStrToLower(names), "$");
  for (const RuleInfo& info : AllRules()) {
    if (PatternMatches(pattern, info.name)) rules.push_back(info.rule);
  }
  if (rules.empty()) return FindRule(names).status();
  return rules;
}

absl::StatusOr<Field> ParseField(absl::string_view name) {
  // In the order of Field, after kAny.
  const std::vector<std::string> names = {"kernel", "function", "file", "library", "id"};
  const auto found = std::ranges::find(names, absl::AsciiStrToLower(name));
  if (found == names.end()) return UnknownName("field", name, names);
  return static_cast<Field>(found - names.begin() + 1);
}

absl::StatusOr<Suppression> ParseEntry(absl::string_view names, absl::string_view pattern) {
  absl::StatusOr<std::vector<Rule>> rules = ParseRules(names);
  if (!rules.ok()) return rules.status();
  Suppression entry{.rules = *std::move(rules)};
  const absl::string_view prefix = absl::StripAsciiWhitespace(pattern.substr(0, pattern.find('=')));
  if (absl::StrContains(pattern, '=') && std::ranges::all_of(prefix, absl::ascii_isalpha)) {
    const absl::StatusOr<Field> field = ParseField(prefix);
    if (!field.ok()) return field.status();
    entry.field = *field;
    pattern = absl::StripAsciiWhitespace(pattern.substr(pattern.find('=') + 1));
  }
  if (pattern.empty()) {
    return absl::InvalidArgumentError("expected RULE:PATTERN; write RULE:* for all its findings");
  }
  entry.pattern =
      entry.field == Field::kFingerprint ? absl::AsciiStrToLower(pattern) : std::string(pattern);
  return entry;
}

absl::string_view WithoutComment(absl::string_view line) {
  size_t mark = line.find('#');
  while (mark != line.npos && mark > 0 && !absl::ascii_isblank(line[mark - 1])) {
    mark = line.find('#', mark + 1);
  }
  return absl::StripAsciiWhitespace(line.substr(0, mark));
}

absl::Status ParseLine(absl::string_view line, const std::string& where,
                       std::vector<Suppression>& entries) {
  std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(line, absl::MaxSplits(':', 1));
  parts = {absl::StripAsciiWhitespace(parts.first), absl::StripAsciiWhitespace(parts.second)};
  if (absl::EqualsIgnoreCase(parts.first, "version")) {
    if (parts.second == "1") return absl::OkStatus();
    return absl::InvalidArgumentError("this clsan reads only version 1 of the format");
  }
  absl::StatusOr<Suppression> entry = ParseEntry(parts.first, parts.second);
  if (!entry.ok()) return entry.status();
  entry->origin = absl::StrCat(where, line);
  entries.push_back(*std::move(entry));
  return absl::OkStatus();
}

std::string Without(std::string text, bool (*is_dropped)(unsigned char)) {
  std::erase_if(text, is_dropped);
  return text;
}

std::string StablePlace(const Frame& frame) {
  const absl::string_view library = BaseName(frame.module);
  return absl::StrCat(frame.line > 0 ? BaseName(frame.file) : library.substr(0, library.find('.')),
                      " ", frame.function, " ", Without(frame.text, absl::ascii_isspace));
}

bool Matches(const Suppression& entry, const Finding& finding) {
  if (entry.field == Field::kAny && entry.pattern == "*") return true;
  const auto matches = [&](Field field, absl::string_view name) {
    return (entry.field == field || entry.field == Field::kAny) && !name.empty() &&
           PatternMatches(entry.pattern, name);
  };
  if (matches(Field::kKernel, finding.kernel)) return true;
  for (const Site& site : finding.sites) {
    for (const Frame& frame : site.frames) {
      if (matches(Field::kFunction, frame.function) || matches(Field::kFile, frame.file) ||
          matches(Field::kFile, BaseName(frame.file)) || matches(Field::kLibrary, frame.module) ||
          matches(Field::kLibrary, BaseName(frame.module))) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

std::vector<const Suppression*> FindMatches(const std::vector<Suppression>& entries,
                                            const Finding& finding) {
  std::vector<const Suppression*> found;
  const std::string id = entries.empty() ? "" : Fingerprint(finding);
  for (const Suppression& entry : entries) {
    if (!entry.Covers(finding.rule)) continue;
    if (entry.field == Field::kFingerprint ? entry.pattern == id : Matches(entry, finding)) {
      found.push_back(&entry);
    }
  }
  return found;
}

absl::StatusOr<std::vector<Suppression>> ParseSuppressions(absl::string_view text,
                                                           absl::string_view file) {
  if (text.size() > kMaxFileSize) {
    return absl::InvalidArgumentError(absl::StrCat(file, " is over the limit of 1 MiB"));
  }
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(absl::StrCat(file, " is UTF-16 or binary; save it as UTF-8"));
  }
  // Files that were joined may have a byte order mark on any line.
  const std::string plain = absl::StrReplaceAll(
      text, {{"\xef\xbb\xbf", ""}, {"\r\n", "\n"}, {"\r", "\n"}, {"\xc2\xa0", " "}});
  std::vector<Suppression> entries;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(plain, '\n')) {
    ++number;
    line = WithoutComment(line);
    if (line.empty()) continue;
    const std::string where = absl::StrCat(file, ":", number, ": ");
    const absl::Status status = ParseLine(line, where, entries);
    if (!status.ok()) return absl::InvalidArgumentError(absl::StrCat(where, status.message()));
  }
  return entries;
}

absl::StatusOr<std::vector<Suppression>> ReadSuppressions(const std::vector<std::string>& paths) {
  std::vector<Suppression> all;
  for (const std::string& path : paths) {
    if (path.empty()) continue;
    const absl::StatusOr<std::string> text = ReadFile(path, kMaxFileSize + 1);
    if (!text.ok()) return text.status();
    const absl::StatusOr<std::vector<Suppression>> entries = ParseSuppressions(*text, path);
    if (!entries.ok()) return entries.status();
    all.insert(all.end(), entries->begin(), entries->end());
  }
  return all;
}

std::string Fingerprint(const Finding& finding) {
  std::string places = PlacesKey(finding, StablePlace);
  if (places.empty()) places = Without(finding.message, absl::ascii_isdigit);
  const std::string key =
      absl::StrCat(Describe(finding.rule).name, " ", SeverityName(finding.severity), " ", places);
  return absl::StrCat(absl::Hex(XXH64(key.data(), key.size(), 0), absl::kZeroPad16));
}

std::string BaselineText(const std::vector<const Finding*>& findings) {
  std::set<std::string> lines;
  for (const Finding* finding : findings) {
    const Frame frame = finding->sites.empty() ? Frame() : ShownFrame(finding->sites[0]);
    const std::string line =
        absl::StrCat(Describe(finding->rule).name, ":id=", Fingerprint(*finding), "  # ",
                     BaseName(frame.line > 0 ? frame.file : frame.module), " ", frame.function,
                     ": ", absl::StripAsciiWhitespace(frame.text));
    lines.insert(Without(line, absl::ascii_iscntrl) + "\n");
  }
  return "# Known findings, written by clsan --write-baseline. Delete a line once it is mended.\n"
         "version: 1\n" +
         absl::StrJoin(lines, "");
}

}  // namespace clsan
