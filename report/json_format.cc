#include "report/json_format.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "report/catalogue.h"
#include "report/places.h"
#include "report/source_uri.h"
#include "report/version.h"

namespace clsan {
namespace {

using Json = nlohmann::ordered_json;

// In the order of Counter.
constexpr const char* kCounterNames[] = {"calls",
                                         "commands",
                                         "launches",
                                         "launches_checked",
                                         "kernels_instrumented",
                                         "host_regions",
                                         "host_regions_watched",
                                         "launches_compared"};

template <typename Range, typename Convert>
Json Array(const Range& range, Convert convert) {
  Json array = Json::array();
  for (const auto& element : range) array.push_back(convert(element));
  return array;
}

Json FrameJson(const Frame& frame) {
  return {{"file", frame.file}, {"line", frame.line},     {"function", frame.function},
          {"text", frame.text}, {"module", frame.module}, {"offset", frame.offset}};
}

Json SiteJson(const Site& site) {
  Json json = FrameJson(ShownFrame(site));
  json["intro"] = site.intro;
  json["detail"] = site.detail;
  json["frames"] = Array(site.frames, FrameJson);
  return json;
}

Json FindingJson(const MergedFinding& finding) {
  return {{"rule", std::string(Describe(finding.rule).name)},
          {"severity", std::string(SeverityName(finding.severity))},
          {"message", finding.message},
          {"count", finding.count},
          {"id", Fingerprint(finding)},
          {"sites", Array(finding.sites, SiteJson)},
          {"notes", finding.notes},
          {"fix", finding.fix},
          {"kernel", finding.kernel},
          {"processes", finding.processes},
          {"ranks", finding.ranks}};
}

Json CoverageJson(const Review& review) {
  Json json;
  for (size_t i = 0; i < std::size(kCounterNames); ++i) json[kCounterNames[i]] = review.counters[i];
  json["unchecked"] = Array(review.unchecked, [](const auto& gap) {
    return Json{{"what", gap.first.second}, {"why", gap.first.first}, {"count", gap.second}};
  });
  json["findings_lost"] = review.lost[0] + review.lost[1] + review.lost[2];
  json["suppressed"] = review.suppressed;
  json["unused_suppressions"] = review.unused_suppressions;
  json["problems"] = review.problems;
  return json;
}

Json ItemJson(const Story::Item& item) {
  return {{"what", item.what},
          {"detail", item.detail},
          {"place", FrameJson(ShownFrame({.frames = item.frames}))}};
}

Json ThreadJson(const Story::Thread& thread) {
  return {{"id", thread.id},
          {"inside", thread.inside ? ItemJson(*thread.inside) : Json()},
          {"last_calls", Array(thread.last_calls, ItemJson)}};
}

Json ProcessJson(const ReviewedProcess& process) {
  constexpr const char* kStates[] = {"exited", "running", "died"};
  return {{"program", process.program},
          {"host", process.host},
          {"pid", process.pid},
          {"rank", process.rank < 0 ? Json() : Json(process.rank)},
          {"state", kStates[static_cast<size_t>(process.state)]},
          {"threads", Array(process.story.threads, ThreadJson)},
          {"commands", Array(process.story.commands, ItemJson)},
          {"mappings", Array(process.story.mappings, ItemJson)}};
}

Json Text(absl::string_view text) { return {{"text", std::string(text)}}; }

Json SarifRule(const RuleInfo& rule) {
  return {{"id", std::string(rule.name)},
          {"shortDescription", Text(rule.summary)},
          {"fullDescription", Text(rule.meaning)},
          {"help", Text(rule.fix)}};
}

// In a message, SARIF gives braces to placeholders and brackets to links.
Json SarifMessage(absl::string_view text) {
  return Text(absl::StrReplaceAll(text, {{"{", "{{"}, {"}", "}}"}, {"](", "] ("}}));
}

// A kernel built from a string has no file for a viewer to open.
bool HasFile(const Site& site) {
  const Frame frame = ShownFrame(site);
  return frame.line > 0 && (!frame.module.empty() || access(frame.file.c_str(), F_OK) == 0);
}

Json SarifLocation(const Site& site, const Options& options) {
  const Frame frame = ShownFrame(site);
  std::vector<std::string> said = {site.intro, site.detail};
  if (!HasFile(site)) said.insert(said.begin() + 1, {Place(frame), frame.text});
  std::erase(said, "");
  Json json = {{"message", SarifMessage(said.empty() ? Place(frame) : absl::StrJoin(said, ": "))}};
  if (HasFile(site)) {
    const std::string uri = SourceUri(frame.file, options.source_root);
    Json artifact = {{"uri", uri}};
    if (!absl::StartsWith(uri, "file:")) artifact["uriBaseId"] = "%SRCROOT%";
    json["physicalLocation"] = {
        {"artifactLocation", artifact},
        {"region", {{"startLine", frame.line}, {"snippet", Text(frame.text)}}}};
  }
  if (!frame.function.empty()) {
    json["logicalLocations"].push_back({{"fullyQualifiedName", frame.function}});
  }
  return json;
}

Json SarifResult(const MergedFinding& finding, const Options& options) {
  std::string message = finding.message;
  for (const std::string& note : finding.notes) absl::StrAppend(&message, "\nnote: ", note);
  if (!finding.fix.empty()) absl::StrAppend(&message, "\nfix: ", finding.fix);
  Json json = {{"ruleId", std::string(Describe(finding.rule).name)},
               {"ruleIndex", static_cast<int>(finding.rule)},
               {"level", std::string(SeverityName(finding.severity))},
               {"message", SarifMessage(message)},
               {"occurrenceCount", std::max<uint64_t>(1, finding.count)},
               {"partialFingerprints", {{"clsan/v1", Fingerprint(finding)}}}};
  auto primary = std::ranges::find_if(finding.sites, HasFile);
  if (primary == finding.sites.end()) primary = finding.sites.begin();
  for (auto site = finding.sites.begin(); site != finding.sites.end(); ++site) {
    Json location = SarifLocation(*site, options);
    location["id"] = site - finding.sites.begin();
    json[site == primary ? "locations" : "relatedLocations"].push_back(location);
  }
  return json;
}

std::string Dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string JsonReport(const Review& review, const Options&) {
  return Dump({{"version", 1},
               {"findings", Array(review.findings, FindingJson)},
               {"coverage", CoverageJson(review)},
               {"ending", review.ending},
               {"processes", Array(review.processes, ProcessJson)}});
}

std::string SarifReport(const Review& review, const Options& options) {
  Json run;
  run["tool"]["driver"] = {
      {"name", "clsan"}, {"version", kVersion}, {"rules", Array(AllRules(), SarifRule)}};
  const std::string trouble = review.Trouble(options);
  Json invocation = {{"executionSuccessful", trouble.empty()}};
  if (!trouble.empty()) {
    invocation["toolExecutionNotifications"].push_back(
        {{"level", "error"}, {"message", SarifMessage(trouble)}});
  }
  run["invocations"].push_back(invocation);
  run["results"] = Json::array();
  for (const MergedFinding& finding : review.findings) {
    if (finding.severity == Severity::kNote && !options.notes) continue;
    run["results"].push_back(SarifResult(finding, options));
  }
  run["properties"]["coverage"] = CoverageJson(review);
  return Dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}});
}

std::string ValidUtf8(const std::string& text) { return Json::parse(Dump(text)); }

}  // namespace clsan
