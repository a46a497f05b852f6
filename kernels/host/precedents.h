// What earlier launches of one kernel have shown, by signature.
#ifndef CLSAN_KERNELS_HOST_PRECEDENTS_H_
#define CLSAN_KERNELS_HOST_PRECEDENTS_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "kernels/host/rehearsal.h"
#include "kernels/host/twin_program.h"

namespace clsan::kernels {

// The footprints of the repeatable hooks of a clean launch.
using Verdict = std::shared_ptr<const Footprints>;

// How to check the launches with one signature.
struct Preparation {
  std::string signature;  // Empty if their outcome says nothing about other launches.
  Verdict earlier;        // If it leaves out the repeatable hooks.
  Setup setup;
  SplitFootprints footprints;   // As far as they are known beforehand.
  TwinProgram* twin = nullptr;  // Null if nothing is left to check.
  mutable std::atomic<bool> has_verdict = false;
};

struct Precedent {
  Verdict verdict;
  std::shared_ptr<const Preparation> preparation;
};

// Bounded and thread-safe.
class Precedents {
 public:
  Precedent Find(const std::string& signature);
  void Remember(const std::string& signature, std::shared_ptr<const Preparation> preparation);
  void Remember(const std::string& signature, const Footprints& verdict);

  // The best that holds for the launch, made now if need be. Null if there is none.
  std::shared_ptr<const Rehearsal> RehearsalFor(const Plan& plan, const Launch& launch);

 private:
  Precedent& Entry(const std::string& signature);

  std::mutex mutex_;
  absl::flat_hash_map<std::string, Precedent> launches_;
  absl::flat_hash_map<std::string, std::shared_ptr<const Rehearsal>> rehearsals_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_PRECEDENTS_H_
