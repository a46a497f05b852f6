#include "compare/build_text.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace clsan::compare {
namespace {

using Texts = std::initializer_list<absl::string_view>;

std::vector<absl::string_view> Words(absl::string_view options) {
  return absl::StrSplit(options, absl::ByAnyChar(" \t\n\r\f\v"), absl::SkipEmpty());
}

bool StartsWithAny(absl::string_view text, Texts prefixes) {
  return std::ranges::any_of(prefixes, [&](auto each) { return absl::StartsWith(text, each); });
}

std::string Without(absl::string_view options, Texts prefixes) {
  std::vector<absl::string_view> words = Words(options);
  std::erase_if(words, [&](absl::string_view word) { return StartsWithAny(word, prefixes); });
  return absl::StrJoin(words, " ");
}

// With trigraphs replaced, and continued lines joined.
std::string Joined(absl::string_view source) {
  std::string joined;
  for (const char letter : absl::StrReplaceAll(source, {{"?\?=", "#"}, {"?\?/", "\\"}})) {
    joined += letter;
    if (letter != '\n' && letter != '\r') continue;
    const size_t last = joined.find_last_not_of(" \t\f\v\r\n");
    if (last != std::string::npos && joined[last] == '\\') joined.resize(last);
  }
  return joined;
}

}  // namespace

bool MayOpenFiles(absl::string_view source) {
  const std::string text = absl::StrReplaceAll(Joined(source), {{"%:", "#"}});
  for (const char* word : {"__has_include", "__has_embed", ".incbin", ".include"}) {
    if (absl::StrContains(text, word)) return true;
  }
  for (size_t at = text.find('#'); at != std::string::npos; at = text.find('#', at + 1)) {
    absl::string_view rest = absl::string_view(text).substr(at + 1);
    while (!rest.empty() && !absl::ascii_isalpha(rest[0]) && rest[0] != '#') {
      const size_t end = absl::StartsWith(rest, "/*") ? rest.find("*/", 2) : rest.npos;
      rest.remove_prefix(end != rest.npos ? end + 2 : 1);
    }
    if (StartsWithAny(rest, {"include", "import", "embed"})) return true;
  }
  return false;
}

SiftedOptions SiftOptions(absl::string_view options) {
  SiftedOptions sifted;
  const std::vector<absl::string_view> words = Words(options);
  for (size_t i = 0; i < words.size(); ++i) {
    std::string word(words[i]);
    if ((word == "-D" || word == "-U" || word == "-I") && i + 1 < words.size()) {
      absl::StrAppend(&word, words[++i]);
    }
    const bool is_macro = StartsWithAny(word, {"-D", "-U"}) && word.size() > 2;
    if (absl::StartsWith(word, "-I")) {
      sifted.searches = true;
    } else if (is_macro || absl::StartsWith(word, "-cl-") || word == "-g") {
      absl::StrAppend(&sifted.kept, sifted.kept.empty() ? "" : " ", word);
    } else if (word != "-w" && word != "-Werror") {
      sifted.others = true;
    }
  }
  return sifted;
}

std::string PortableOptions(absl::string_view options) { return Without(options, {"-cl-nv-"}); }

std::string StrictSource(absl::string_view source) {
  std::string strict = "#pragma OPENCL FP_CONTRACT OFF\n";
  const auto define = [&](absl::string_view name, absl::string_view rest) {
    absl::StrAppend(&strict, "#undef ", name, "\n#define ", name, rest, "\n");
  };
  define("mad", "(a, b, c) ((a) * (b) + (c))");
  for (const std::string prefix : {"native_", "half_"}) {
    define(prefix + "divide", "(a, b) ((a) / (b))");
    define(prefix + "recip", "(a) (1 / (a))");
    for (const absl::string_view name :
         Words("cos exp exp2 exp10 log log2 log10 powr rsqrt sin sqrt tan")) {
      define(absl::StrCat(prefix, name), absl::StrCat(" ", name));
    }
  }
  return absl::StrCat(strict, absl::StrReplaceAll(source, {{"FP_CONTRACT ON", "FP_CONTRACT OFF"}}));
}

std::string StrictOptions(absl::string_view options) {
  return Without(options,
                 {"-cl-mad-enable", "-cl-fast-relaxed-math", "-cl-finite-math-only",
                  "-cl-unsafe-math-optimizations", "-cl-no-signed-zeros", "-cl-denorms-are-zero"});
}

}  // namespace clsan::compare
