// A review as JSON. docs/report.schema.json describes the result.
#ifndef CLSAN_REPORT_JSON_FORMAT_H_
#define CLSAN_REPORT_JSON_FORMAT_H_

#include <string>

#include "report/review.h"

namespace clsan {

std::string JsonReport(const Review& review);

}  // namespace clsan

#endif  // CLSAN_REPORT_JSON_FORMAT_H_
