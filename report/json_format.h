// A review in the two JSON formats.
#ifndef CLSAN_REPORT_JSON_FORMAT_H_
#define CLSAN_REPORT_JSON_FORMAT_H_

#include <string>

#include "report/options.h"
#include "report/review.h"

namespace clsan {

// clsan's own, which docs/report.schema.json describes.
std::string JsonReport(const Review& review, const Options& options);

// SARIF 2.1.0. Notes are left out unless `options.notes` is set.
std::string SarifReport(const Review& review, const Options& options);

// Replaces the bytes that are not UTF-8.
std::string ValidUtf8(const std::string& text);

}  // namespace clsan

#endif  // CLSAN_REPORT_JSON_FORMAT_H_
