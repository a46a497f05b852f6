#include "cli/attach.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "report/log_directory.h"
#include "report/places.h"

namespace clsan {
namespace {

std::vector<std::string> ListIn(const char* variable) {
  return absl::StrSplit(absl::NullSafeStringView(getenv(variable)), ':', absl::SkipEmpty());
}

// The list in `variable` with `library` at its end, in place of any other copy of it.
std::string EndingWith(const char* variable, const std::string& library) {
  std::vector<std::string> list = ListIn(variable);
  std::erase_if(list, [&](const std::string& path) { return BaseName(path) == BaseName(library); });
  list.push_back(library);
  return absl::StrJoin(list, ":");
}

}  // namespace

std::string InstalledPath(const std::string& relative) {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path() /
         relative;
}

absl::StatusOr<Environment> AttachingEnvironment(const Options& options) {
  const std::string layer = InstalledPath("lib/libclsan.so");
  if (access(layer.c_str(), R_OK) != 0) return FileError("read", layer, errno);
  Environment environment;
  environment[kOptionsVariable] = PrintOptions(options, Option::kLayer);
  environment["OPENCL_LAYERS"] = EndingWith("OPENCL_LAYERS", layer);
  const std::string preload = InstalledPath("lib/libclsan_preload.so");
  if (access(preload.c_str(), R_OK) == 0) {
    environment["LD_PRELOAD"] = EndingWith("LD_PRELOAD", preload);
    // ASan refuses to start unless its runtime is the first library.
    environment["ASAN_OPTIONS"] = EndingWith("ASAN_OPTIONS", "verify_asan_link_order=0");
  }
  return environment;
}

}  // namespace clsan
