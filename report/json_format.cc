#include "report/json_format.h"

#include <nlohmann/json.hpp>

#include "report/catalogue.h"
#include "report/places.h"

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
                                         "host_regions_watched"};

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
  const std::vector<Frame> frames = UserFrames(site.frames);
  Json json = FrameJson(frames.empty() ? Frame() : frames[0]);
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
  json["problems"] = review.problems;
  return json;
}

Json ProcessJson(const ReviewedProcess& process) {
  constexpr const char* kStates[] = {"exited", "running", "died"};
  return {{"program", process.program},
          {"host", process.host},
          {"pid", process.pid},
          {"rank", process.rank < 0 ? Json() : Json(process.rank)},
          {"state", kStates[static_cast<size_t>(process.state)]}};
}

std::string Dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string JsonReport(const Review& review) {
  return Dump({{"version", 1},
               {"findings", Array(review.findings, FindingJson)},
               {"coverage", CoverageJson(review)},
               {"processes", Array(review.processes, ProcessJson)}});
}

}  // namespace clsan
