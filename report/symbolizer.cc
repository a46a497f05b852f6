#include "report/symbolizer.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "report/large_stack.h"
#include "report/log_directory.h"
#include "report/places.h"

namespace clsan {
namespace {

constexpr size_t kMaxSourceSize = 16 << 20;
constexpr size_t kMaxLineLength = 240;

bool IsShown(const journal::Module* module) {
  return module != nullptr && !absl::StartsWith(BaseName(module->path), "libclsan") &&
         !absl::StartsWith(BaseName(module->path), "libOpenCL");
}

}  // namespace

std::vector<Frame> AddressFrames(absl::Span<const journal::Address> calls,
                                 ModuleFinder find_module) {
  std::vector<Frame> frames;
  for (const journal::Address& call : calls) {
    const journal::Module* module = find_module(call.module);
    if (IsShown(module)) frames.push_back({.module = module->path, .offset = call.offset});
  }
  return frames;
}

std::vector<Frame> Symbolizer::Symbolize(absl::Span<const journal::Address> calls,
                                         ModuleFinder find_module) {
  std::vector<Frame> frames;
  for (const journal::Address& call : calls) {
    const journal::Module* module = find_module(call.module);
    if (!IsShown(module)) continue;
    if (!module->function.empty()) {
      Frame& frame = frames.emplace_back(Frame{.function = module->function,
                                               .file = module->path,
                                               .line = static_cast<int>(call.offset),
                                               .module = module->path});
      if (frame.line > 0 && !IsSystem(frame)) frame.text = SourceLine(frame);
      continue;
    }
    const std::vector<Frame>& found = FramesAt(*module, call.offset);
    frames.insert(frames.end(), found.begin(), found.end());
    if (frames.back().function == "main") break;
  }
  return frames;
}

const std::vector<Frame>& Symbolizer::FramesAt(const journal::Module& module, uint64_t offset) {
  const auto entry = files_.try_emplace({module.path, module.build_id});
  Binary& binary = entry.first->second;
  std::vector<Frame>& frames = binary.frames[offset];
  if (!frames.empty()) return frames;
  RunOnLargeStack([&] {
    if (entry.second) binary.info = Open(module);
    frames = binary.info ? binary.info->Find(offset) : std::vector<Frame>(1);
  });
  for (Frame& frame : frames) {
    frame.module = module.path;
    frame.offset = offset;
    if (frame.line > 0 && !IsSystem(frame)) frame.text = SourceLine(frame);
  }
  return frames;
}

std::unique_ptr<DebugInfo> Symbolizer::Open(const journal::Module& module) const {
  // The C library's debug file takes long to unpack, and its lines are never shown.
  const bool symbols_only = IsRuntime(module.path);
  std::unique_ptr<DebugInfo> info = DebugInfo::Open(module.path, module.build_id, symbols_only);
  if (info != nullptr || binaries_.empty()) return info;
  return DebugInfo::Open(absl::StrCat(binaries_, "/", BaseName(module.path)), module.build_id,
                         symbols_only);
}

std::string Symbolizer::SourceLine(const Frame& frame) {
  auto [source, is_new] = sources_.try_emplace(frame.file);
  std::vector<std::string>& lines = source->second;
  if (is_new) {
    absl::StatusOr<std::string> text = ReadFile(frame.file, kMaxSourceSize);
    // A relative name is from a build directory, which is often one of those above the binary.
    std::filesystem::path folder = frame.module;
    while (!text.ok() && !absl::StartsWith(frame.file, "/") && folder.has_relative_path()) {
      folder = folder.parent_path();
      text = ReadFile(folder / frame.file, kMaxSourceSize);
    }
    lines = absl::StrSplit(text.value_or(""), '\n');
  }
  if (static_cast<size_t>(frame.line) > lines.size()) return "";
  return std::string(
      absl::StripTrailingAsciiWhitespace(lines[frame.line - 1]).substr(0, kMaxLineLength));
}

}  // namespace clsan
