// Writes the standalone C program of a capture.
#ifndef CLSAN_COMPARE_REPRODUCER_H_
#define CLSAN_COMPARE_REPRODUCER_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "compare/differences.h"
#include "compare/recording.h"

namespace clsan::compare {

// The files that the program reads. A role is "input", "expected" or "actual".
inline constexpr char kSourceFile[] = "kernel.cl";
inline std::string MemoryFile(size_t index, const char* role) {
  return absl::StrCat("memory-", index, ".", role);
}

// It makes up to `runs` runs, by default on the device named `device`. The user's text appears only
// in string literals.
std::string Reproducer(const Recording& recording, uint64_t runs, const std::string& device,
                       const Allowances& allowances);

}  // namespace clsan::compare

#endif  // CLSAN_COMPARE_REPRODUCER_H_
