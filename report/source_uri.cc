#include "report/source_uri.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "report/log_directory.h"

namespace clsan {
namespace {

namespace fs = std::filesystem;

fs::path RealPath(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(AbsolutePath(path), error);
  return error ? fs::path(path) : real;
}

// Empty if there is none.
fs::path Repository(fs::path path) {
  for (std::error_code error; path.has_relative_path(); path = path.parent_path()) {
    if (fs::exists(path / ".git", error)) return path;
  }
  return {};
}

std::string PercentEncoded(const std::string& path) {
  std::string encoded;
  for (char letter : path) {
    if (absl::ascii_isalnum(letter) || absl::StrContains("/-._~", letter)) {
      encoded += letter;
    } else {
      absl::StrAppendFormat(&encoded, "%%%02X", static_cast<unsigned char>(letter));
    }
  }
  return encoded;
}

}  // namespace

std::string SourceUri(const std::string& file, const std::string& root) {
  std::error_code error;
  // A build that hides its directory, as Bazel does, names files from the project's root.
  if (fs::path(file).is_relative() && !fs::exists(file, error)) return PercentEncoded(file);
  const fs::path path = RealPath(file);
  const fs::path here = RealPath(".");
  const std::vector<fs::path> roots = root.empty()
                                          ? std::vector{Repository(here), Repository(path), here}
                                          : std::vector{RealPath(root)};
  for (const fs::path& base : roots) {
    const fs::path relative = path.lexically_relative(base);
    if (!relative.empty() && *relative.begin() != "..") return PercentEncoded(relative);
  }
  return "file://" + PercentEncoded(path);
}

}  // namespace clsan
