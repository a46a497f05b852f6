// Turns a program's build options and a device's macros into arguments for Clang.
#ifndef CLSAN_KERNELS_REWRITER_DIALECT_H_
#define CLSAN_KERNELS_REWRITER_DIALECT_H_

#include <string>
#include <vector>

#include "kernels/plan/source.h"

namespace clsan::kernels {

struct BuildOptions {
  std::vector<std::string> preprocessor;  // -D, -U and -I, for Clang.
  std::string compiler;                   // The rest, for the driver.
};

BuildOptions SplitOptions(const std::string& options);

// The language version, extensions and pointer size of the device.
std::vector<std::string> DialectArguments(const DeviceMacros& macros, int address_bits);

// Defines the device's macros. Those that are not integers expand to their own names, and so
// reach the device's compiler as they were written.
std::vector<std::string> MacroArguments(const DeviceMacros& macros);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_REWRITER_DIALECT_H_
