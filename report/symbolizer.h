// Turns the addresses of a stack into functions, lines and source text.
#ifndef CLSAN_REPORT_SYMBOLIZER_H_
#define CLSAN_REPORT_SYMBOLIZER_H_

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "report/debug_info.h"
#include "report/journal_entry.h"

namespace clsan {

// Returns null for an unknown module.
using ModuleFinder = absl::FunctionRef<const journal::Module*(uint32_t)>;

// Frames with only a module and an offset, without those of clsan and of the OpenCL loader.
std::vector<Frame> AddressFrames(absl::Span<const journal::Address> calls,
                                 ModuleFinder find_module);

// Caches what it has read. Not thread-safe.
class Symbolizer {
 public:
  // A module that is not at its recorded path is looked for by name in `binaries`, if given.
  explicit Symbolizer(std::string binaries = "") : binaries_(std::move(binaries)) {}

  // The same frames, with the inlined ones added, and ending at main.
  std::vector<Frame> Symbolize(absl::Span<const journal::Address> calls, ModuleFinder find_module);

 private:
  struct Binary {
    std::unique_ptr<DebugInfo> info;
    std::map<uint64_t, std::vector<Frame>> frames;
  };

  const std::vector<Frame>& FramesAt(const journal::Module& module, uint64_t offset);
  std::unique_ptr<DebugInfo> Open(const journal::Module& module) const;
  std::string SourceLine(const Frame& frame);

  std::string binaries_;
  std::map<std::pair<std::string, std::string>, Binary> files_;  // By path and build id.
  std::map<std::string, std::vector<std::string>> sources_;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_SYMBOLIZER_H_
