// A bounded store of byte strings that any number of processes can share.
#ifndef CLSAN_KERNELS_HOST_DISK_CACHE_H_
#define CLSAN_KERNELS_HOST_DISK_CACHE_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace clsan::kernels {

// Entries appear whole or not at all, and the least recently used go first. A directory that
// cannot be written makes a cache that holds nothing.
class DiskCache {
 public:
  DiskCache(std::string directory, uint64_t max_bytes)
      : directory_(std::move(directory)), max_bytes_(max_bytes), unaccounted_(max_bytes) {}

  std::optional<std::string> Get(absl::string_view key) const;
  void Put(absl::string_view key, absl::string_view value);

 private:
  std::string PathOf(absl::string_view key) const;
  void Trim() const;

  const std::string directory_;
  const uint64_t max_bytes_;
  std::atomic<uint64_t> unaccounted_;  // Bytes written since the last trim.
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_DISK_CACHE_H_
