#include "report/html_format.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "report/catalogue.h"
#include "report/markup.h"
#include "report/pictures.h"
#include "report/places.h"
#include "report/suppressions.h"

namespace clsan {
namespace {

constexpr absl::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>clsan report</title>
<style>
:root { color-scheme: light dark; --text: #1d2330; --faint: #5b6474; --page: #fff; --panel: #f2f4f8;
  --line: #d3d8e2; --part: #dbe7fb; --link: #1f56b5; --error: #c01f2f; --fault: #fbdcdf;
  --warning: #8f5b00; --note: #0b6e80; --fix: #17713a; }
@media (prefers-color-scheme: dark) {
  :root { --text: #e3e7ef; --faint: #9ba5b7; --page: #14171e; --panel: #1f242f; --line: #394152;
    --part: #24395e; --link: #8db4f8; --error: #ff8590; --fault: #57232a; --warning: #f0b84d;
    --note: #63cfe2; --fix: #6fd394; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page);
  max-width: 66rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.05rem; margin: .2rem 0 .8rem; } a { color: var(--link); }
p { margin: .5rem 0; } nav ol { padding-left: 1.6rem; }
code, pre, svg { font: 12.5px/1.5 "DejaVu Sans Mono", Menlo, Consolas, monospace; }
svg { font-size: 11.5px; } b code { font-weight: 600; }
pre { background: var(--panel); padding: .5rem .7rem; margin: .3rem 0; border-radius: 4px;
  overflow-x: auto; }
article { border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 6px;
  padding: .8rem 1.1rem; margin: 1.3rem 0; }
.error { --tone: var(--error); } .warning { --tone: var(--warning); } .note { --tone: var(--note); }
.rule { color: var(--tone); font-weight: 600; } .fix b { color: var(--fix); }
.site { margin: .8rem 0; } summary { cursor: pointer; }
.faint, summary, figcaption { color: var(--faint); } summary, figcaption { font-size: .87rem; }
figure { margin: 1rem 0; overflow-x: auto; }
text { fill: var(--text); } text.faint { fill: var(--faint); } .lane { fill: var(--panel); }
.part { fill: var(--part); stroke: var(--link); } .fault { fill: var(--fault); stroke: var(--error); }
.edge { color: var(--faint); } .missing { color: var(--error); }
g path { fill: none; stroke: currentColor; stroke-width: 1.6; } polygon { fill: currentColor; }
.missing path { stroke-dasharray: 5 4; stroke-width: 2; }
</style>
<h1>clsan report</h1>
)";

// Nothing if there is no text.
std::string Element(absl::string_view tag, absl::string_view text) {
  return text.empty() ? "" : absl::StrCat("<", tag, ">", Escaped(text), "</", tag, ">\n");
}

std::string RuleLabel(const Finding& finding) {
  return absl::StrFormat(R"(<span class="rule">%s[%s]</span>)", SeverityName(finding.severity),
                         Describe(finding.rule).name);
}

std::string SiteHtml(const Site& site) {
  const Frame shown = ShownFrame(site);
  std::string html = absl::StrCat(R"(<div class="site">)", Element("p", site.intro), "<p><b><code>",
                                  Escaped(Place(shown)), "</code></b>",
                                  site.detail.empty() ? "" : ": ", Escaped(site.detail), "</p>\n");
  if (!shown.text.empty()) {
    absl::StrAppend(&html, R"(<pre><span class="faint">)", shown.line, " |</span> ",
                    Escaped(shown.text), "</pre>\n");
  }
  if (site.frames.size() > 1) {
    std::string stack;
    for (const Frame& frame : site.frames) {
      absl::StrAppend(&stack, Place(frame), "\n");
      if (!frame.text.empty()) absl::StrAppend(&stack, "  ", frame.text, "\n");
    }
    absl::StrAppend(&html, "<details><summary>Call stack</summary>", Element("pre", stack),
                    "</details>");
  }
  return html + "</div>\n";
}

std::string FindingHtml(const MergedFinding& finding, size_t number) {
  const RuleInfo& rule = Describe(finding.rule);
  std::string html =
      absl::StrFormat(R"(<article id="finding-%d" class="%s">%s <span class="faint">%s</span>%s)",
                      number, SeverityName(finding.severity), RuleLabel(finding),
                      Occurrences(finding), Element("h2", finding.message));
  for (const Site& site : finding.sites) html += SiteHtml(site);
  absl::StrAppend(&html, TimelineFigure(finding.timeline), ByteMapFigure(finding.bytes));
  for (const std::string& note : finding.notes) {
    absl::StrAppend(&html, "<p><b>Note:</b> ", Escaped(note), "</p>\n");
  }
  if (!finding.fix.empty()) {
    absl::StrAppend(&html, R"(<p class="fix"><b>Fix:</b> )", Escaped(finding.fix), "</p>\n");
  }
  absl::StrAppend(&html, "<details><summary>About this rule</summary>", Element("p", rule.meaning),
                  "<p>To suppress this finding: <code>", rule.name, ":id=", Fingerprint(finding),
                  "</code></p></details></article>\n");
  return html;
}

}  // namespace

std::string HtmlReport(const Review& review, const Options& options) {
  std::string contents;
  std::string articles;
  size_t number = 0;
  for (Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
    for (const MergedFinding& finding : review.findings) {
      if (finding.severity != severity) continue;
      articles += FindingHtml(finding, ++number);
      absl::StrAppendFormat(&contents, R"(<li class="%s">%s <a href="#finding-%d">%s</a></li>)",
                            SeverityName(severity), RuleLabel(finding), number,
                            Escaped(finding.message));
    }
  }
  return absl::StrCat(kHead, Element("h2", review.Trouble(options)),
                      Element("pre", SummaryText(review, Colour::kOff)),
                      number > 1 ? "<nav><ol>" + contents + "</ol></nav>\n" : "", articles,
                      Element("pre", StoriesText(review)), "</html>\n");
}

}  // namespace clsan
