// A review as one HTML page that has no scripts and loads nothing.
#ifndef CLSAN_REPORT_HTML_FORMAT_H_
#define CLSAN_REPORT_HTML_FORMAT_H_

#include <string>

#include "report/options.h"
#include "report/review.h"

namespace clsan {

std::string HtmlReport(const Review& review, const Options& options);

}  // namespace clsan

#endif  // CLSAN_REPORT_HTML_FORMAT_H_
