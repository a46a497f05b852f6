#include "support/drivers.h"

#include <sys/auxv.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

extern "C" void* __libc_stack_end;  // NOLINT(bugprone-reserved-identifier): glibc's.

namespace clsan {
namespace {

namespace fs = std::filesystem;

fs::path PathIn(const char* variable, const fs::path& otherwise) {
  const char* value = getenv(variable);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

DriverFile Read(const fs::path& path) {
  DriverFile file{path.filename()};
  std::getline(std::ifstream(path), file.library);
  absl::StripAsciiWhitespace(&file.library);
  return file;
}

}  // namespace

std::vector<std::string> PathsIn(const char* variable) {
  return absl::StrSplit(absl::NullSafeStringView(getenv(variable)), ':', absl::SkipEmpty());
}

// The other pieces run up to the next NAME=value, or to the program's file name.
void RestoreSplitVariable(const char* variable) {
  const char* piece = getenv(variable);
  const auto* end = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  if (piece == nullptr || piece < __libc_stack_end || piece >= end) return;
  std::string value = piece;
  const size_t first_size = value.size();
  for (piece += first_size + 1; piece < end && std::strchr(piece, '=') == nullptr;
       piece += std::strlen(piece) + 1) {
    value.append(":").append(piece);
  }
  if (value.size() > first_size) setenv(variable, value.c_str(), /*replace=*/1);
}

std::vector<DriverFile> DriverFiles() {
  const fs::path usual = PathIn("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const fs::path chosen = PathIn("OCL_ICD_VENDORS", usual);
  std::vector<DriverFile> files;
  std::error_code error;
  if (fs::is_directory(chosen, error)) {
    for (fs::directory_iterator next(chosen, error), end; next != end; next.increment(error)) {
      if (next->path().extension() == ".icd") files.push_back(Read(next->path()));
    }
  } else if (chosen.extension() == ".icd") {  // ocl-icd takes one file too, or one library.
    files.push_back(Read(fs::exists(usual / chosen, error) ? usual / chosen : chosen));
  } else if (chosen != usual) {
    files.push_back({"chosen.icd", chosen});
  }
  std::erase_if(files, [](const DriverFile& file) { return file.library.empty(); });
  return files;
}

}  // namespace clsan
