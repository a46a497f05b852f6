// Finds the OpenCL drivers that an ICD loader would.
#ifndef CLSAN_SUPPORT_DRIVERS_H_
#define CLSAN_SUPPORT_DRIVERS_H_

#include <string>
#include <vector>

namespace clsan {

// The entries of a colon-separated environment variable.
std::vector<std::string> PathsIn(const char* variable);

// Loaders split such a variable in place, which leaves later readers and child processes with its
// first entry only. Puts it together again, if the process started with it.
void RestoreSplitVariable(const char* variable);

// A driver's .icd file.
struct DriverFile {
  std::string name;
  std::string library;  // For dlopen.
};

// Those of OCL_ICD_VENDORS, OPENCL_VENDOR_PATH or /etc/OpenCL/vendors, whichever comes first.
std::vector<DriverFile> DriverFiles();

}  // namespace clsan

#endif  // CLSAN_SUPPORT_DRIVERS_H_
