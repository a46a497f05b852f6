#include "report/pictures.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "report/markup.h"

namespace clsan {
namespace {

using Step = Timeline::Step;

constexpr size_t kMaxSteps = 32;
constexpr size_t kMaxSpans = 64;

// In pixels. All text is monospaced, so its width is known.
constexpr int kLetterWidth = 7;
constexpr size_t kMaxLetters = 32;
constexpr int kLaneHeight = 76;
constexpr int kBoxHeight = 38;
constexpr int kGap = 44;

int Width(absl::string_view text) { return std::min(text.size(), kMaxLetters) * kLetterWidth + 20; }

std::string Label(int x, int y, absl::string_view text, absl::string_view style = "") {
  const std::string shown = text.size() <= kMaxLetters
                                ? std::string(text)
                                : absl::StrCat(text.substr(0, kMaxLetters - 1), "…");
  return absl::StrFormat(R"(<text class="%s" x="%d" y="%d">%s<title>%s</title></text>)", style, x,
                         y, Escaped(shown), Escaped(text));
}

std::string Rectangle(absl::string_view style, int x, int y, int width, int height) {
  return absl::StrFormat(R"(<rect class="%s" x="%d" y="%d" width="%d" height="%d" rx="3"/>)", style,
                         x, y, width, height);
}

std::string Figure(int width, int height, absl::string_view shapes, absl::string_view caption) {
  return absl::StrFormat(
      R"(<figure><svg role="img" aria-label="%4$s" width="%1$d" height="%2$d">%3$s</svg>)"
      "<figcaption>%4$s</figcaption></figure>\n",
      width, height, shapes, Escaped(caption));
}

struct Box {
  int left, right, top;
};

bool Follows(const Step& later, const Step& earlier) {
  return std::ranges::find(later.after, earlier.command) != later.after.end();
}

// From the right side of one box to the left side of another, clear of the boxes between them.
std::string Arrow(const Box& from, const Box& to, absl::string_view style) {
  const int y1 = from.top + kBoxHeight / 2;
  const int y2 = to.top + kBoxHeight / 2;
  const int x1 = from.right;
  const int x2 = to.left - 8;
  std::string path = absl::StrFormat("M%d %d", x1, y1);
  if (to.left - from.right > kGap) {
    const int clear = y2 + (y1 > y2 ? 1 : -1) * (kBoxHeight / 2 + 10);
    absl::StrAppendFormat(&path, "C%d %d %d %d %d %dH%dC%d %d %d %d %d %d", x1 + 20, y1, x1 + 10,
                          clear, x1 + 34, clear, x2 - 30, x2 - 10, clear, x2 - 20, y2, x2, y2);
  } else {
    absl::StrAppendFormat(&path, "C%d %d %d %d %d %d", x1 + 22, y1, x2 - 22, y2, x2, y2);
  }
  return absl::StrFormat(R"(<g class="%s"><path d="%s"/><polygon points="%d,%d %d,%d %d,%d"/></g>)",
                         style, path, x2, y2 - 4, x2 + 8, y2, x2, y2 + 4);
}

// Leaves out the edges that others imply.
std::string Edges(absl::Span<const Step> steps, const std::vector<Box>& boxes) {
  std::string shapes;
  for (size_t to = 0; to < steps.size(); ++to) {
    for (size_t from = 0; from < to; ++from) {
      const bool is_implied = std::ranges::any_of(steps, [&](const Step& between) {
        return Follows(steps[to], between) && Follows(between, steps[from]);
      });
      if (Follows(steps[to], steps[from]) && !is_implied) {
        shapes += Arrow(boxes[from], boxes[to], "edge");
      }
    }
  }
  return shapes;
}

}  // namespace

std::string TimelineFigure(const Timeline& timeline) {
  const auto steps = absl::MakeConstSpan(timeline.steps).subspan(0, kMaxSteps);
  if (steps.empty()) return "";
  std::vector<std::string> lanes;
  int x = 0;
  for (const Step& step : steps) {
    if (std::ranges::find(lanes, step.queue) == lanes.end()) lanes.push_back(step.queue);
    x = std::max(x, Width(step.queue));
  }

  std::string shapes;
  std::vector<Box> boxes;
  std::vector<size_t> at_fault;
  for (const Step& step : steps) {
    const int lane = std::ranges::find(lanes, step.queue) - lanes.begin();
    const std::string number = absl::StrCat("#", step.command);
    const int width = std::max(Width(step.name), Width(number));
    const int top = lane * kLaneHeight + (kLaneHeight - kBoxHeight) / 2;
    if (step.at_fault) at_fault.push_back(boxes.size());
    boxes.push_back({x, x + width, top});
    absl::StrAppend(&shapes, Rectangle(step.at_fault ? "fault" : "part", x, top, width, kBoxHeight),
                    Label(x + 8, top + 15, number, "faint"), Label(x + 8, top + 30, step.name));
    x += width + kGap;
  }
  shapes += Edges(steps, boxes);

  std::string caption = "Commands in the order of their calls. An arrow means \"happens before\".";
  if (at_fault.size() >= 2 && !Follows(steps[at_fault.back()], steps[at_fault.front()])) {
    shapes += Arrow(boxes[at_fault.front()], boxes[at_fault.back()], "missing");
    absl::StrAppend(&caption, " The dashed one is missing: nothing orders #",
                    steps[at_fault.front()].command, " and #", steps[at_fault.back()].command, ".");
  }
  const int width = x - kGap + 12;
  std::string background;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    absl::StrAppend(&background,
                    Rectangle("lane", 0, lane * kLaneHeight + 2, width, kLaneHeight - 4),
                    Label(8, lane * kLaneHeight + kLaneHeight / 2 + 4, lanes[lane]));
  }
  return Figure(width, lanes.size() * kLaneHeight, background + shapes, caption);
}

std::string ByteMapFigure(const ByteMap& bytes) {
  if (bytes.size == 0) return "";
  constexpr int kRowHeight = 24;
  constexpr int kBarWidth = 480;
  std::vector<ByteMap::Span> rows = {{bytes.name, 0, bytes.size}};
  rows.insert(rows.end(), bytes.spans.begin(),
              bytes.spans.begin() + std::min(bytes.spans.size(), kMaxSpans));
  int left = 0;
  double extent = 0;  // A span may lie beyond the allocation.
  for (const ByteMap::Span& row : rows) {
    left = std::max(left, Width(row.label));
    extent =
        std::max<double>({extent, static_cast<double>(row.begin), static_cast<double>(row.end)});
  }
  std::string shapes;
  int y = 0;
  int width = 0;
  for (const ByteMap::Span& row : rows) {
    const int begin = row.begin / extent * kBarWidth;
    const int end = row.end / extent * kBarWidth;
    const std::string range = absl::StrCat(row.begin, "..", row.end);
    absl::StrAppend(&shapes, Label(0, y + 16, row.label),
                    Rectangle("lane", left, y + 3, kBarWidth, 18),
                    Rectangle(row.at_fault ? "fault" : "part", left + begin, y + 3,
                              std::max(2, end - begin), 18),
                    Label(left + kBarWidth + 10, y + 16, range, "faint"));
    width = std::max(width, left + kBarWidth + Width(range));
    y += kRowHeight;
  }
  return Figure(width, y, shapes,
                absl::StrCat("The bytes of ", bytes.name, ". Those at fault are red."));
}

}  // namespace clsan
