#include "support/process.h"

#include <fstream>
#include <span>
#include <string>
#include <utility>

namespace clsan {

bool HasDebugger() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("TracerPid:")) return line != "TracerPid:\t0";
  }
  return false;
}

std::optional<Segment> SegmentAt(uintptr_t address) {
  std::pair<uintptr_t, std::optional<Segment>> search = {address, std::nullopt};
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* state) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(state);
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          const uintptr_t begin = module->dlpi_addr + segment.p_vaddr;
          if (segment.p_type != PT_LOAD || wanted - begin >= segment.p_memsz) continue;
          found = {begin, begin + segment.p_memsz, *module};
          return 1;
        }
        return 0;
      },
      &search);
  return search.second;
}

}  // namespace clsan
