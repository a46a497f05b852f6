// Tells users what they probably meant to type.
#ifndef CLSAN_REPORT_SPELLING_H_
#define CLSAN_REPORT_SPELLING_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace clsan {

// "unknown rule 'map-leek'; did you mean 'map-leak'?", for `kind` "rule". `known` is not empty.
absl::Status UnknownName(absl::string_view kind, absl::string_view name,
                         const std::vector<std::string>& known);

// "1 error", "2 errors".
std::string Plural(uint64_t count, absl::string_view noun);

}  // namespace clsan

#endif  // CLSAN_REPORT_SPELLING_H_
