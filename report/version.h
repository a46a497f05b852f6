#ifndef CLSAN_REPORT_VERSION_H_
#define CLSAN_REPORT_VERSION_H_

namespace clsan {

inline constexpr char kVersion[] = "0.1.0";

}  // namespace clsan

#endif  // CLSAN_REPORT_VERSION_H_
