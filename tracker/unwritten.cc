#include "tracker/unwritten.h"

#include <algorithm>

namespace clsan {
namespace {

constexpr size_t kMaxRanges = 4096;
constexpr size_t kMaxLaunches = 8;

}  // namespace

void Unwritten::Reset(Range bytes) {
  ranges_.clear();
  launches_.clear();
  if (!bytes.empty()) ranges_[bytes.end] = bytes.begin;
}

void Unwritten::Erase(Range bytes) {
  if (bytes.empty()) return;
  for (auto run = ranges_.upper_bound(bytes.begin);
       run != ranges_.end() && run->second < bytes.end;) {
    if (run->second < bytes.begin) ranges_[bytes.begin] = run->second;
    if (run->first > bytes.end) {
      run->second = bytes.end;
      break;
    }
    run = ranges_.erase(run);
  }
}

void Unwritten::SettleLaunches() {
  std::erase_if(launches_, [&](const Launch& launch) {
    const Command& command = *launch.command;
    if (command.awaits_footprints) return false;
    if (const Footprint* footprint = command.FootprintOf(launch.argument)) {
      Erase(Region(footprint->written).Shifted(launch.extent.begin).hull());
    } else if (!command.failed) {
      Erase(launch.extent);
    }
    return true;
  });
}

void Unwritten::Write(const Access& access) {
  SettleLaunches();
  if (access.command->awaits_footprints && launches_.size() < kMaxLaunches) {
    launches_.push_back({access.command, access.argument, access.region.hull()});
  } else if (access.region.row_count() > kMaxRanges) {
    Erase(access.region.hull());
  } else {
    access.region.ForEachRun([&](Range run) { Erase(run); });
  }
  if (ranges_.empty() || ranges_.size() > kMaxRanges) Reset({});
}

std::vector<Range> Unwritten::Within(Range bytes) {
  SettleLaunches();
  std::vector<Range> runs;
  for (auto run = ranges_.upper_bound(bytes.begin); run != ranges_.end() && run->second < bytes.end;
       ++run) {
    const Range found = {std::max(run->second, bytes.begin), std::min(run->first, bytes.end)};
    const auto may_write = [&](const Launch& launch) { return launch.extent.Overlaps(found); };
    if (std::none_of(launches_.begin(), launches_.end(), may_write)) runs.push_back(found);
  }
  return runs;
}

}  // namespace clsan
