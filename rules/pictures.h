// The data from which a report draws a conflict.
#ifndef CLSAN_RULES_PICTURES_H_
#define CLSAN_RULES_PICTURES_H_

#include "report/finding.h"
#include "tracker/tracker.h"

namespace clsan {

// The two commands, among the latest unfinished ones.
Timeline DrawTimeline(const Tracker& tracker, const Conflict& conflict);

// The allocation, the objects through which it was reached, their mappings and the two accesses.
ByteMap DrawBytes(const Conflict& conflict);

}  // namespace clsan

#endif  // CLSAN_RULES_PICTURES_H_
