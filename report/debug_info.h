// Looks addresses up in one ELF file's symbols and DWARF, with libdw. Never uses the network.
#ifndef CLSAN_REPORT_DEBUG_INFO_H_
#define CLSAN_REPORT_DEBUG_INFO_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "report/finding.h"

namespace clsan {

class DebugInfo {
 public:
  // Null if the file is unreadable, or has another build id than the one given.
  // With `symbols_only`, a separate debug file is not looked for.
  static std::unique_ptr<DebugInfo> Open(const std::string& path, const std::string& build_id,
                                         bool symbols_only);
  virtual ~DebugInfo() = default;

  // The function, file and line of an instruction, then of each call that was inlined to put it
  // there. Always at least one frame.
  virtual std::vector<Frame> Find(uint64_t address) = 0;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_DEBUG_INFO_H_
