#include "report/text_format.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "report/catalogue.h"
#include "report/places.h"
#include "report/spelling.h"

namespace clsan {
namespace {

constexpr size_t kCallersShown = 3;
constexpr size_t kListed = 4;
constexpr size_t kStoriesShown = 8;

constexpr absl::string_view kBold = "1";
constexpr absl::string_view kFaint = "2";
constexpr absl::string_view kGreen = "1;32";
constexpr absl::string_view kBlue = "1;34";

absl::string_view StyleOf(Severity severity) {
  constexpr absl::string_view kStyles[] = {"1;36", "1;33", "1;31"};
  return kStyles[static_cast<size_t>(severity)];
}

std::string Paint(Colour colour, absl::string_view style, absl::string_view text) {
  if (colour == Colour::kOff) return Printable(text);
  return absl::StrCat("\x1b[", style, "m", Printable(text), "\x1b[0m");
}

std::string Indented(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\n", "\n    "}});
}

std::string Label(const Finding& finding, Colour colour) {
  return Paint(colour, StyleOf(finding.severity),
               absl::StrCat(SeverityName(finding.severity), "[", Describe(finding.rule).name, "]"));
}

std::string SiteText(const Site& site, Colour colour) {
  std::string text = site.intro.empty() ? "" : absl::StrCat("  ", Indented(site.intro), "\n");
  const std::vector<Frame> frames = UserFrames(site.frames);
  const Frame shown = frames.empty() ? Frame() : frames[0];
  absl::StrAppend(&text, "  ", Paint(colour, kBlue, "-->"), " ", Printable(Place(shown)),
                  site.detail.empty() ? "" : ": ", Indented(site.detail), "\n");
  if (!shown.text.empty()) {
    absl::StrAppend(&text, "  ", Paint(colour, kBlue, absl::StrCat(shown.line, " |")), " ",
                    Printable(shown.text), "\n");
  }
  const auto aside = [&](absl::string_view how, const Frame& frame) {
    absl::StrAppend(&text, "      ", Paint(colour, kFaint, absl::StrCat(how, Place(frame))), "\n");
  };
  const auto innermost = std::find_if_not(site.frames.begin(), site.frames.end(), IsSystem);
  if (innermost != site.frames.end() && innermost->line == 0 && shown.line > 0) {
    aside("through ", *innermost);
  }
  for (size_t i = 1; i < frames.size() && i <= kCallersShown; ++i) aside("called from ", frames[i]);
  return text;
}

// Replaces the end of a long list with its length.
std::vector<std::string> Abridged(std::vector<std::string> things) {
  if (things.size() > kListed + 1) {
    things[kListed] = absl::StrCat("and ", things.size() - kListed, " more");
    things.resize(kListed + 1);
  }
  return things;
}

std::string StoryText(const Story& story) {
  std::string text;
  for (const Story::Thread& thread : story.threads) {
    if (!thread.inside) continue;
    text +=
        SiteText({.intro = absl::StrCat("thread ", thread.id, " is inside ", thread.inside->what),
                  .frames = thread.inside->frames},
                 Colour::kOff);
    if (!thread.inside->detail.empty()) text += "  it " + Printable(thread.inside->detail) + "\n";
  }
  if (text.empty()) text = "  no thread is inside an OpenCL call\n";
  const auto list = [&](absl::string_view title, const std::vector<Story::Item>& items,
                        bool with_source) {
    if (!items.empty()) absl::StrAppend(&text, "  ", title, ":\n");
    for (const Story::Item& item : items) {
      const Frame frame = ShownFrame({.frames = item.frames});
      absl::StrAppend(&text, "    ", Printable(item.what),
                      item.frames.empty() ? "" : " at " + Printable(Place(frame)), "\n");
      if (with_source && !frame.text.empty()) {
        absl::StrAppend(&text, "      ", frame.line, " | ", Printable(frame.text), "\n");
      }
      if (!item.detail.empty()) absl::StrAppend(&text, "      ", Printable(item.detail), "\n");
    }
  };
  list("commands that the program has not seen complete", story.commands, true);
  list("live mappings", story.mappings, false);
  for (const Story::Thread& thread : story.threads) {
    list(absl::StrCat("last calls of thread ", thread.id), thread.last_calls, false);
  }
  return text;
}

std::string CoverageText(const Review& review) {
  std::string text = absl::StrCat("  checked: ", Plural(review.Total(Counter::kCalls), "call"),
                                  ", ", Plural(review.Total(Counter::kCommands), "command"));
  if (const uint64_t launches = review.Total(Counter::kLaunches)) {
    absl::StrAppend(&text, ", the kernel's code in ", review.Total(Counter::kLaunchesChecked),
                    " of ", Plural(launches, "launch"));
  }
  if (const uint64_t compared = review.Total(Counter::kLaunchesCompared)) {
    absl::StrAppend(&text, ", the results of ", Plural(compared, "launch"));
  }
  if (const uint64_t regions = review.Total(Counter::kHostRegions)) {
    absl::StrAppend(&text, ", ", review.Total(Counter::kHostRegionsWatched), " of ",
                    Plural(regions, "host region"));
  }
  if (review.processes.size() > 1) {
    absl::StrAppend(&text, ", in ", Plural(review.processes.size(), "process"));
  }
  text += '\n';
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [gap, count] : review.unchecked) {
    by_reason[gap.first].push_back(count > 1 ? absl::StrCat(gap.second, " (", count, " times)")
                                             : gap.second);
  }
  for (auto& [why, things] : by_reason) {
    absl::StrAppend(&text, "  not checked: ", Printable(absl::StrJoin(Abridged(things), ", ")),
                    ": ", Indented(why), "\n");
  }
  return text;
}

}  // namespace

Colour ColourFor(int file) {
  const bool refused = !absl::NullSafeStringView(getenv("NO_COLOR")).empty() ||
                       absl::NullSafeStringView(getenv("TERM")) == "dumb";
  return !refused && isatty(file) == 1 ? Colour::kOn : Colour::kOff;
}

std::string Printable(absl::string_view text) {
  std::string printable(text);
  for (char& letter : printable) {
    if (absl::ascii_iscntrl(letter) && letter != '\n' && letter != '\t') letter = '?';
  }
  return printable;
}

std::string FindingText(const Finding& finding, Colour colour) {
  std::string text = absl::StrCat("clsan: ", Label(finding, colour), ": ",
                                  Paint(colour, kBold, finding.message), "\n");
  for (const Site& site : finding.sites) text += SiteText(site, colour);
  for (const std::string& note : finding.notes) {
    absl::StrAppend(&text, "  ", Paint(colour, kBold, "note:"), " ", Indented(note), "\n");
  }
  if (!finding.fix.empty()) {
    absl::StrAppend(&text, "  ", Paint(colour, kGreen, "fix:"), " ", Indented(finding.fix), "\n");
  }
  return text;
}

std::string Occurrences(const MergedFinding& finding) {
  std::vector<std::string> parts;
  if (finding.count > 1) parts.push_back(Plural(finding.count, "time"));
  if (!finding.ranks.empty()) {
    parts.push_back(absl::StrCat(finding.ranks.size() > 1 ? "in ranks " : "in rank ",
                                 absl::StrJoin(finding.ranks, ", ")));
  } else if (finding.processes.size() > 1) {
    parts.push_back("in " + Plural(finding.processes.size(), "process"));
  }
  return absl::StrJoin(parts, ", ");
}

std::string SummaryText(const Review& review, Colour colour) {
  std::vector<std::string> totals;
  for (Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
    const uint64_t total = review.Total(severity);
    const std::string words = Plural(total, SeverityName(severity));
    totals.push_back(total > 0 ? Paint(colour, StyleOf(severity), words) : words);
  }
  if (review.suppressed > 0) totals.push_back(absl::StrCat(review.suppressed, " suppressed"));
  std::string text = absl::StrCat("clsan: ", absl::StrJoin(totals, ", "), "\n");
  for (const MergedFinding& finding : review.findings) {
    const std::string occurrences = Occurrences(finding);
    if (finding.severity == Severity::kNote || occurrences.empty()) continue;
    const std::string place = finding.sites.empty() ? "" : ShortPlace(finding.sites[0].frames);
    absl::StrAppend(&text, "  ", Label(finding, colour), place.empty() ? "" : " at ",
                    Printable(place), ": ", occurrences, "\n");
  }
  for (size_t level = 0; level < review.lost.size(); ++level) {
    if (review.lost[level] == 0) continue;
    absl::StrAppend(&text, "  not recorded: ",
                    Plural(review.lost[level], SeverityName(static_cast<Severity>(level))),
                    ", as the journal or its disk was full\n");
  }
  for (const std::string& entry : Abridged(review.unused_suppressions)) {
    absl::StrAppend(&text, "  unused suppression: ", Printable(entry), "\n");
  }
  for (const std::string& problem : review.problems) {
    absl::StrAppend(&text, "  incomplete: ", Printable(problem), "\n");
  }
  return text + CoverageText(review);
}

std::string StoriesText(const Review& review) {
  std::string text;
  size_t told = 0;
  for (const ReviewedProcess& process : review.processes) {
    if (process.state == ReviewedProcess::State::kExited || process.pid == 0) continue;
    if (++told > kStoriesShown) continue;
    const bool runs = process.state == ReviewedProcess::State::kRunning;
    absl::StrAppend(&text, "clsan: ", Printable(BaseName(process.program)), " (process ",
                    process.pid, " on ", Printable(process.host),
                    process.rank < 0 ? "" : absl::StrCat(", rank ", process.rank),
                    runs ? ") is still running\n" : ") ended abruptly, in this state:\n",
                    StoryText(process.story), "\n");
  }
  if (told > kStoriesShown) {
    absl::StrAppend(&text, "clsan: ", told - kStoriesShown,
                    " more did not exit; run `clsan report` on one journal to see its process\n\n");
  }
  return text;
}

void PrintToStderr(absl::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) text.remove_prefix(written);
  }
}

void Say(absl::string_view message) {
  PrintToStderr(absl::StrCat("clsan: ", Printable(message), "\n"));
}

}  // namespace clsan
