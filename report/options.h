// The options of a run, as flags of `clsan run` or keys of CLSAN_OPTIONS.
#ifndef CLSAN_REPORT_OPTIONS_H_
#define CLSAN_REPORT_OPTIONS_H_

#include <cstdint>
#include <string>

namespace clsan {

enum class Level : uint8_t { kHost, kBounds, kFull };

struct Options {
  Level level = Level::kFull;
  std::string log_dir;
};

}  // namespace clsan

#endif  // CLSAN_REPORT_OPTIONS_H_
