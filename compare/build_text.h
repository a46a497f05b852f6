// Source and build options that mean the same anywhere, since they name no file.
#ifndef CLSAN_COMPARE_BUILD_TEXT_H_
#define CLSAN_COMPARE_BUILD_TEXT_H_

#include <string>

#include "absl/strings/string_view.h"

namespace clsan::compare {

// Whether a compiler might open a file for this source. Errs towards yes.
bool MayOpenFiles(absl::string_view source);

struct SiftedOptions {
  std::string kept;       // Macros, and the options of OpenCL itself.
  bool searches = false;  // There were folders to search, which only an #include needs.
  bool others = false;    // There were more, of unknown effect.
};

SiftedOptions SiftOptions(absl::string_view options);

// Without NVIDIA's own, which other compilers refuse.
std::string PortableOptions(absl::string_view options);

// These take away the freedom in rounding that a kernel gives its compiler: contraction, mad(), the
// native_ and half_ functions, and the fast-math options.
std::string StrictSource(absl::string_view source);
std::string StrictOptions(absl::string_view options);

}  // namespace clsan::compare

#endif  // CLSAN_COMPARE_BUILD_TEXT_H_
