// Escaping for XML and HTML.
#ifndef CLSAN_REPORT_MARKUP_H_
#define CLSAN_REPORT_MARKUP_H_

#include <string>

#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "report/json_format.h"
#include "report/text_format.h"

namespace clsan {

// Any bytes, as the text of an element or of a quoted attribute.
inline std::string Escaped(absl::string_view text) {
  return absl::StrReplaceAll(ValidUtf8(Printable(text)), {{"&", "&amp;"},
                                                          {"<", "&lt;"},
                                                          {">", "&gt;"},
                                                          {"\"", "&quot;"},
                                                          {"'", "&#39;"},
                                                          {"\xef\xbf\xbe", "?"},
                                                          {"\xef\xbf\xbf", "?"}});
}

}  // namespace clsan

#endif  // CLSAN_REPORT_MARKUP_H_
