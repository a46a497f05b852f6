#include "kernels/host/analyser.h"

#include <sys/stat.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/host/macro_probe.h"
#include "kernels/host/subprocess.h"
#include "kernels/plan/encoding.h"
#include "report/log_directory.h"

namespace clsan::kernels {
namespace {

template <typename T>
std::optional<T> Load(const DiskCache& cache, const std::string& key) {
  const std::optional<std::string> bytes = cache.Get(key);
  return bytes ? Decode<T>(*bytes) : std::nullopt;
}

bool IsCurrent(const FlattenReply& reply) {
  return std::ranges::all_of(reply.included, [](const auto& file) {
    const absl::StatusOr<std::string> contents = ReadFile(file.first, SIZE_MAX);
    return contents.ok() && ContentHash(*contents) == file.second;
  });
}

}  // namespace

Analyser::Analyser(const cl_icd_dispatch& driver, std::string rewriter, std::string cache_directory,
                   uint64_t cache_bytes)
    : driver_(driver),
      rewriter_(std::move(rewriter)),
      cache_(std::move(cache_directory), cache_bytes) {
  struct stat file = {};
  stat(rewriter_.c_str(), &file);
  version_ = absl::StrCat(file.st_size, "@", file.st_mtime, "|");
}

template <typename Reply>
absl::StatusOr<Reply> Analyser::Run(const char* job, const std::string& request) const {
  const absl::StatusOr<std::string> bytes = RunFilter(rewriter_, job, request);
  if (!bytes.ok()) return bytes.status();
  std::optional<Reply> reply = Decode<Reply>(*bytes);
  if (!reply) return absl::InternalError("the rewriter crashed on its source");
  return *std::move(reply);
}

absl::StatusOr<FlatSource> Analyser::Flatten(cl_context context, const Device& device,
                                             const std::vector<Unit>& units) {
  FlattenRequest request = {.units = units, .address_bits = device.address_bits};
  const std::string key = absl::StrCat("flat|", version_, device.identity, Encode(request));
  if (auto cached = Load<FlattenReply>(cache_, key); cached && IsCurrent(*cached)) {
    return std::move(cached->source);
  }

  // An answer can lead the preprocessor to test further names.
  const std::string options = LanguageOptions(units.front().options);
  const std::string macros_key = absl::StrCat("macros|", version_, device.identity, options);
  request.macros = Load<DeviceMacros>(cache_, macros_key).value_or(DeviceMacros());
  std::vector<std::string> doubtful;
  if (request.macros.defined.empty()) doubtful = UsualMacros(device);
  while (true) {
    if (!doubtful.empty()) {
      const absl::Status probed =
          ProbeMacros(driver_, context, device.id, options, doubtful, request.macros);
      if (!probed.ok()) {
        return absl::InternalError(
            absl::StrCat("the device's predefined macros are unknown: ", probed.message()));
      }
      cache_.Put(macros_key, Encode(request.macros));
    }
    absl::StatusOr<FlattenReply> reply = Run<FlattenReply>("flatten", Encode(request));
    if (!reply.ok()) return reply.status();
    doubtful = reply->doubtful;
    if (!doubtful.empty()) continue;
    if (!reply->failure.empty()) return absl::InvalidArgumentError(reply->failure);
    cache_.Put(key, Encode(*reply));
    return std::move(reply->source);
  }
}

Plan Analyser::MakePlan(const FlatSource& source, const std::string& kernel) {
  const std::string request = Encode(PlanRequest{source, kernel});
  const std::string key = absl::StrCat("plan|", version_, request);
  if (std::optional<Plan> cached = Load<Plan>(cache_, key)) return *std::move(cached);
  absl::StatusOr<Plan> plan = Run<Plan>("plan", request);
  if (!plan.ok()) return {.failure = std::string(plan.status().message()), .kernel = kernel};
  cache_.Put(key, Encode(*plan));
  return *std::move(plan);
}

void Analyser::RememberBinary(absl::string_view binary, const FlatSource& source) {
  cache_.Put(absl::StrCat("binary|", binary), Encode(source));
}

absl::StatusOr<FlatSource> Analyser::RecallBinary(absl::string_view binary) const {
  if (auto source = Load<FlatSource>(cache_, absl::StrCat("binary|", binary))) {
    return *std::move(source);
  }
  return absl::NotFoundError(
      "it comes from a binary that clsan did not see built; clear the program's own kernel cache");
}

}  // namespace clsan::kernels
