// The pictures of a finding, as inline SVG that html_format.cc styles.
#ifndef CLSAN_REPORT_PICTURES_H_
#define CLSAN_REPORT_PICTURES_H_

#include <string>

#include "report/finding.h"

namespace clsan {

// Each returns a <figure>, or nothing if there is nothing to draw.

// One lane for each queue, with the ordering edges and the one that is missing.
std::string TimelineFigure(const Timeline& timeline);

// One bar for the allocation, and one for each of its parts.
std::string ByteMapFigure(const ByteMap& bytes);

}  // namespace clsan

#endif  // CLSAN_REPORT_PICTURES_H_
