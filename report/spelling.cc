#include "report/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace clsan {
namespace {

size_t EditDistance(absl::string_view from, absl::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i <= to.size(); ++i) {
      const size_t replaced = diagonal + (absl::ascii_tolower(letter) != to[i - 1]);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

absl::Status UnknownName(absl::string_view kind, absl::string_view name,
                         const std::vector<std::string>& known) {
  name = name.substr(0, 80);
  const auto distance = [name](absl::string_view candidate) {
    const bool is_part = name.size() > 3 && absl::StrContains(candidate, name);
    return std::pair(!is_part, EditDistance(name, candidate));
  };
  const auto nearest = std::min_element(
      known.begin(), known.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
  return absl::InvalidArgumentError(
      absl::StrCat("unknown ", kind, " '", name, "'; did you mean '", *nearest, "'?"));
}

std::string Plural(uint64_t count, absl::string_view noun) {
  const bool hisses = absl::EndsWith(noun, "s") || absl::EndsWith(noun, "ch");
  return absl::StrCat(count, " ", noun, count == 1 ? "" : hisses ? "es" : "s");
}

}  // namespace clsan
