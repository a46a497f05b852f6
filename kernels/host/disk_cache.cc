#include "kernels/host/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "report/log_directory.h"

namespace clsan::kernels {
namespace {

namespace fs = std::filesystem;

// Marks our files, so that trimming spares whatever else the directory holds.
constexpr char kPrefix[] = "clsan-";

std::string Digest(absl::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return absl::StrCat(absl::Hex(hash.high64, absl::kZeroPad16),
                      absl::Hex(hash.low64, absl::kZeroPad16));
}

}  // namespace

std::string DiskCache::PathOf(absl::string_view key) const {
  return absl::StrCat(directory_, "/", kPrefix, Digest(key));
}

std::optional<std::string> DiskCache::Get(absl::string_view key) const {
  const std::string path = PathOf(key);
  const absl::StatusOr<std::string> entry = ReadFile(path, SIZE_MAX);
  const size_t digest_size = Digest("").size();
  if (!entry.ok() || entry->size() < digest_size) return std::nullopt;
  std::string value = entry->substr(digest_size);
  if (!absl::StartsWith(*entry, Digest(value))) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return value;
}

void DiskCache::Put(absl::string_view key, absl::string_view value) {
  std::error_code error;
  fs::create_directories(directory_, error);
  const std::string path = PathOf(key);
  std::string temporary = path + ".XXXXXX";
  const int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0) return;
  const std::string entry = absl::StrCat(Digest(value), value);
  const bool written =
      write(file, entry.data(), entry.size()) == static_cast<ssize_t>(entry.size());
  if (close(file) != 0 || !written || rename(temporary.c_str(), path.c_str()) != 0) {
    unlink(temporary.c_str());
  }
  unaccounted_ += entry.size();
  if (unaccounted_ > max_bytes_ / 16) {
    unaccounted_ = 0;
    Trim();
  }
}

void DiskCache::Trim() const {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator it(directory_, error), end; !error && it != end;
       it.increment(error)) {
    // Another process may be trimming too.
    std::error_code gone;
    const uint64_t size = it->file_size(gone);
    if (gone || !absl::StartsWith(it->path().filename().string(), kPrefix)) continue;
    entries.emplace_back(it->last_write_time(gone), size, it->path());
  }
  std::sort(entries.rbegin(), entries.rend());
  uint64_t total = 0;
  for (const auto& [used, size, path] : entries) {
    total += size;
    if (total > max_bytes_) fs::remove(path, error);
  }
}

}  // namespace clsan::kernels
