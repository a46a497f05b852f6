// A review as JUnit XML: one test case for the run itself, and one for each error and warning.
#ifndef CLSAN_REPORT_JUNIT_FORMAT_H_
#define CLSAN_REPORT_JUNIT_FORMAT_H_

#include <string>

#include "report/options.h"
#include "report/review.h"

namespace clsan {

// A finding below `options.fail_on` is a skipped case.
std::string JunitReport(const Review& review, const Options& options);

}  // namespace clsan

#endif  // CLSAN_REPORT_JUNIT_FORMAT_H_
