#include "cli/attach.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "report/log_directory.h"
#include "report/places.h"
#include "support/drivers.h"

namespace clsan {
namespace {

// The list in `variable` with `library` at its end, in place of any other copy of it.
std::string EndingWith(const char* variable, const std::string& library) {
  std::vector<std::string> list = PathsIn(variable);
  std::erase_if(list, [&](const std::string& path) { return BaseName(path) == BaseName(library); });
  list.push_back(library);
  return absl::StrJoin(list, ":");
}

// For loaders that take drivers from one folder only: a copy of it, with the shim added.
absl::StatusOr<std::string> WriteVendorsFolder(const std::string& shim, const std::string& parent) {
  std::string folder = parent + "/vendors/";
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  std::vector<DriverFile> files = DriverFiles();
  files.push_back({"clsan.icd", shim});
  for (const DriverFile& file : files) {
    if (!(std::ofstream(folder + file.name) << file.library << '\n' << std::flush)) {
      return FileError("write", folder + file.name, errno);
    }
  }
  return folder;
}

// The shim does nothing in a process whose loader has loaded the layer, so `auto` offers it to all:
// which loader a program will use cannot be known beforehand.
absl::Status AddShim(Via via, const std::string& directory, Environment& environment) {
  const std::string shim = InstalledPath("lib/libclsan_icd.so");
  environment["OCL_ICD_FILENAMES"] = EndingWith("OCL_ICD_FILENAMES", shim);
  if (via == Via::kIcd)
    environment["CLSAN_ICD_LAYERS"] = std::exchange(environment["OPENCL_LAYERS"], "");
  const absl::StatusOr<Loader> loader = DefaultLoader();
  const bool has_way_in =
      loader.ok() ? loader->takes_extra_drivers || (loader->loads_layers && via == Via::kAuto)
                  : via == Via::kAuto;
  if (has_way_in) return absl::OkStatus();
  const absl::StatusOr<std::string> folder = WriteVendorsFolder(shim, directory);
  if (folder.ok()) environment["OCL_ICD_VENDORS"] = *folder;
  return folder.status();
}

}  // namespace

absl::StatusOr<Loader> DefaultLoader() {
  void* library = dlopen("libOpenCL.so.1", RTLD_LAZY);
  link_map* loaded = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0) {
    return absl::NotFoundError(dlerror());
  }
  // No loader tells what it supports, but each holds the names of the variables that it reads.
  const std::string bytes = ReadFile(loaded->l_name, 16 << 20).value_or("");
  return Loader{loaded->l_name, absl::StrContains(bytes, "OPENCL_LAYERS"),
                absl::StrContains(bytes, "OCL_ICD_FILENAMES")};
}

std::string InstalledPath(const std::string& relative) {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path() /
         relative;
}

absl::StatusOr<Environment> AttachingEnvironment(const Options& options,
                                                 const std::string& directory) {
  const std::string layer = InstalledPath("lib/libclsan.so");
  if (access(layer.c_str(), R_OK) != 0) return FileError("read", layer, errno);
  if (absl::StrContains(layer, ':')) {
    return absl::InvalidArgumentError("loaders cannot take a path with a colon in it: " + layer);
  }
  Environment environment;
  environment[kOptionsVariable] = PrintOptions(options, Option::kLayer);
  environment["OPENCL_LAYERS"] = EndingWith("OPENCL_LAYERS", layer);
  if (options.via != Via::kLayer) {
    absl::Status status = AddShim(options.via, directory, environment);
    if (!status.ok()) return status;
  }
  const std::string preload = InstalledPath("lib/libclsan_preload.so");
  if (access(preload.c_str(), R_OK) == 0) {
    // LD_PRELOAD is split at spaces too, and the library path is not.
    const bool by_name = absl::StrContains(preload, ' ');
    if (by_name)
      environment["LD_LIBRARY_PATH"] = EndingWith("LD_LIBRARY_PATH", InstalledPath("lib/."));
    environment["LD_PRELOAD"] =
        EndingWith("LD_PRELOAD", by_name ? std::string(BaseName(preload)) : preload);
    // ASan refuses to start unless its runtime is the first library.
    environment["ASAN_OPTIONS"] = EndingWith("ASAN_OPTIONS", "verify_asan_link_order=0");
  }
  return environment;
}

}  // namespace clsan
