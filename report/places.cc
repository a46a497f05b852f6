#include "report/places.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace clsan {
namespace {

// More than one, because programs often make all their calls through one wrapper.
constexpr size_t kPlacesCompared = 3;

constexpr Rule kKernelCodeRules[] = {Rule::kKernelRace, Rule::kBarrierFence,
                                     Rule::kBarrierDivergence, Rule::kKernelUninit,
                                     Rule::kAsyncCopy};

std::string Position(const Frame& frame, absl::string_view file) {
  if (frame.line > 0) return absl::StrCat(file, ":", frame.line);
  if (frame.module.empty()) return file.empty() ? "an unknown place" : std::string(file);
  return absl::StrCat(BaseName(frame.module), "+0x", absl::Hex(frame.offset));
}

std::vector<Frame> WithoutSystem(const std::vector<Frame>& frames) {
  std::vector<Frame> kept;
  std::remove_copy_if(frames.begin(), frames.end(), std::back_inserter(kept), IsSystem);
  return kept.empty() ? frames : kept;
}

void ExpandMarks(std::string& text, absl::FunctionRef<std::vector<Frame>(StackId)> frames_of) {
  for (size_t begin = 0; (begin = text.find('\x01', begin)) != text.npos; ++begin) {
    const size_t length = absl::string_view(text).substr(begin, 12).find('\x02');
    uint32_t id = 0;
    if (length == text.npos || !absl::SimpleAtoi(text.substr(begin + 1, length - 1), &id)) continue;
    text.replace(begin, length + 1, ShortPlace(frames_of(static_cast<StackId>(id))));
  }
}

}  // namespace

absl::string_view BaseName(absl::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsRuntime(absl::string_view module) {
  constexpr absl::string_view kRuntimes[] = {
      "libc.so",   "libc-2.", "libm.so", "ld-linux", "libpthread", "libstdc++",  "libc++",
      "libgcc_s.", "libasan", "libtsan", "libgomp",  "libomp.",    "libgfortran"};
  return std::ranges::any_of(kRuntimes, [name = BaseName(module)](absl::string_view runtime) {
    return absl::StartsWith(name, runtime);
  });
}

bool IsSystem(const Frame& frame) {
  const absl::string_view name = BaseName(frame.file);
  const bool is_library_script = frame.module == frame.file && IsLibraryScript(frame.file);
  return is_library_script || IsRuntime(frame.module) || frame.function == "_start" ||
         name == "opencl.hpp" || name == "cl2.hpp" || name == "cl.hpp" ||
         absl::StartsWith(frame.file, "/usr/include/") ||
         absl::StrContains(frame.file, "/include/c++/") ||
         absl::StrContains(frame.file, "/lib/gcc/") ||
         absl::StrContains(frame.file, "/lib/clang/") ||
         absl::StrContains(frame.file, "/sysroot/usr/include/");
}

std::vector<Frame> UserFrames(const std::vector<Frame>& frames) {
  std::vector<Frame> kept = WithoutSystem(frames);
  if (kept.empty() || kept[0].line > 0) return kept;
  const auto with_source = std::ranges::find_if(kept, [](auto& f) { return !f.text.empty(); });
  if (with_source != kept.end()) kept.erase(kept.begin(), with_source);
  return kept;
}

Frame ShownFrame(const Site& site) {
  return site.frames.empty() ? Frame() : UserFrames(site.frames).front();
}

std::string Place(const Frame& frame) {
  std::error_code error;
  const std::string here = std::filesystem::current_path(error).string() + "/";
  const absl::string_view file = here.size() > 2 ? absl::StripPrefix(frame.file, here) : frame.file;
  return absl::StrCat(Position(frame, file), frame.function.empty() ? "" : " in ", frame.function);
}

std::string ShortPlace(const std::vector<Frame>& frames) {
  const Frame frame = ShownFrame({.frames = frames});
  return Position(frame, BaseName(frame.file));
}

void ResolvePlaces(Finding& finding, absl::FunctionRef<std::vector<Frame>(StackId)> frames_of) {
  ExpandMarks(finding.message, frames_of);
  for (Site& site : finding.sites) {
    if (site.stack != StackId::kNone && site.frames.empty()) site.frames = frames_of(site.stack);
    ExpandMarks(site.intro, frames_of);
    ExpandMarks(site.detail, frames_of);
  }
  for (std::string& note : finding.notes) ExpandMarks(note, frames_of);
  ExpandMarks(finding.fix, frames_of);
  for (Timeline::Step& step : finding.timeline.steps) {
    ExpandMarks(step.name, frames_of);
    ExpandMarks(step.queue, frames_of);
  }
  ExpandMarks(finding.bytes.name, frames_of);
  for (ByteMap::Span& span : finding.bytes.spans) ExpandMarks(span.label, frames_of);
}

std::vector<StackId> StacksIn(Finding finding) {
  std::vector<StackId> stacks;
  ResolvePlaces(finding, [&](StackId stack) {
    stacks.push_back(stack);
    return std::vector<Frame>();
  });
  return stacks;
}

std::string PlacesKey(const Finding& finding, std::string (*name)(const Frame&)) {
  const bool in_kernel = std::ranges::count(kKernelCodeRules, finding.rule) > 0;
  std::vector<std::string> sites;
  if (in_kernel) sites.push_back(finding.kernel);
  for (const Site& site : finding.sites) {
    // A fault in a kernel's own code is the same from wherever the kernel is launched.
    if (site.frames.empty() || (in_kernel && !site.frames[0].module.empty())) continue;
    std::vector<Frame> frames = WithoutSystem(site.frames);
    frames.resize(std::min(frames.size(), kPlacesCompared));
    std::string& key = sites.emplace_back(name(ShownFrame(site)));
    for (const Frame& frame : frames) absl::StrAppend(&key, " ", name(frame));
  }
  std::sort(sites.begin(), sites.end());
  return absl::StrJoin(sites, "\n");
}

std::string MergeKey(const Finding& finding) {
  const std::string places = PlacesKey(
      finding, [](const Frame& frame) { return Position(frame, frame.file) + frame.function; });
  return absl::StrCat(static_cast<int>(finding.rule), " ", static_cast<int>(finding.severity), " ",
                      places.empty() ? finding.message : places);
}

}  // namespace clsan
