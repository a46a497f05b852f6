// Names source files in a way that means something on another machine.
#ifndef CLSAN_REPORT_SOURCE_URI_H_
#define CLSAN_REPORT_SOURCE_URI_H_

#include <string>

namespace clsan {

// A URI relative to `root` if the file is below it, else an absolute file: URI. An empty `root`
// stands for the git repository of the working directory, or else of the file, or else for the
// working directory.
std::string SourceUri(const std::string& file, const std::string& root);

}  // namespace clsan

#endif  // CLSAN_REPORT_SOURCE_URI_H_
