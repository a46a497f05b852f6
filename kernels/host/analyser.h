// Gets flat sources and plans: from the disk cache, or else from the rewriter.
#ifndef CLSAN_KERNELS_HOST_ANALYSER_H_
#define CLSAN_KERNELS_HOST_ANALYSER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/host/disk_cache.h"
#include "kernels/host/driver.h"
#include "kernels/plan/plan.h"

namespace clsan::kernels {

// Thread-safe. Failures are worded for the coverage.
class Analyser {
 public:
  Analyser(const cl_icd_dispatch& driver, std::string rewriter, std::string cache_directory,
           uint64_t cache_bytes);

  absl::StatusOr<FlatSource> Flatten(cl_context context, const Device& device,
                                     const std::vector<Unit>& units);
  Plan MakePlan(const FlatSource& source, const std::string& kernel);

  // Lets a later run check a program that it loads from this binary.
  void RememberBinary(absl::string_view binary, const FlatSource& source);
  absl::StatusOr<FlatSource> RecallBinary(absl::string_view binary) const;

 private:
  template <typename Reply>
  absl::StatusOr<Reply> Run(const char* job, const std::string& request) const;

  const cl_icd_dispatch& driver_;
  const std::string rewriter_;
  std::string version_;  // Of the rewriter.
  DiskCache cache_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_ANALYSER_H_
