#include "kernels/host/precedents.h"

#include <utility>

#include "kernels/host/signature.h"

namespace clsan::kernels {
namespace {

constexpr size_t kMaxLaunches = 4096;
// A kernel whose numbers keep changing must not pay for a rehearsal each time.
constexpr size_t kMaxRehearsals = 64;
constexpr size_t kMaxSteeredRehearsals = 16;

}  // namespace

Precedent Precedents::Find(const std::string& signature) {
  const std::lock_guard lock(mutex_);
  const auto it = launches_.find(signature);
  return it != launches_.end() ? it->second : Precedent();
}

Precedent& Precedents::Entry(const std::string& signature) {
  if (launches_.size() >= kMaxLaunches) launches_.clear();
  return launches_[signature];
}

void Precedents::Remember(const std::string& signature,
                          std::shared_ptr<const Preparation> preparation) {
  const std::lock_guard lock(mutex_);
  Entry(signature).preparation = std::move(preparation);
}

void Precedents::Remember(const std::string& signature, const Footprints& verdict) {
  const std::lock_guard lock(mutex_);
  Verdict& known = Entry(signature).verdict;
  if (known == nullptr) known = std::make_shared<Footprints>(verdict);
}

std::shared_ptr<const Rehearsal> Precedents::RehearsalFor(const Plan& plan, const Launch& launch) {
  if (plan.script.routines.empty() || !launch.geometry.HasEvenGroups()) return nullptr;
  std::shared_ptr<const Rehearsal> best;
  const std::lock_guard lock(mutex_);
  for (const auto& [given, limit] : {std::pair(Given::kGroupShape, kMaxRehearsals),
                                     std::pair(Given::kSteering, kMaxSteeredRehearsals)}) {
    std::string signature = Signature(plan, launch, given);
    auto it = rehearsals_.find(signature);
    if (it == rehearsals_.end()) {
      if (rehearsals_.size() >= limit) break;
      auto made = std::make_shared<Rehearsal>(Rehearse(plan, launch, given));
      if (best != nullptr) made->Include(*best);
      it = rehearsals_.emplace(std::move(signature), std::move(made)).first;
    }
    best = it->second;
    if (!best->may_improve) break;
  }
  return best;
}

}  // namespace clsan::kernels
