// Findings and summaries as text for people.
#ifndef CLSAN_REPORT_TEXT_FORMAT_H_
#define CLSAN_REPORT_TEXT_FORMAT_H_

#include <string>

#include "absl/strings/string_view.h"
#include "report/review.h"

namespace clsan {

enum class Colour : bool { kOff, kOn };

// On for a terminal, unless NO_COLOR is set or TERM is "dumb".
Colour ColourFor(int file);

// Replaces control characters, so that a name or a source line cannot steer a terminal.
std::string Printable(absl::string_view text);

// A resolved finding, in several lines.
std::string FindingText(const Finding& finding, Colour colour);

// "12 times, in ranks 0, 1", or nothing for a finding that was made once.
std::string Occurrences(const MergedFinding& finding);

// How many findings there are, what was checked, and what was not.
std::string SummaryText(const Review& review, Colour colour);

// What each process that did not exit was doing.
std::string StoriesText(const Review& review);

// Writes to stderr in one piece, past any buffer of the program's.
void PrintToStderr(absl::string_view text);

// Prints "clsan: MESSAGE" as a line on stderr.
void Say(absl::string_view message);

}  // namespace clsan

#endif  // CLSAN_REPORT_TEXT_FORMAT_H_
