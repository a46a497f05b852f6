// Records a launch just before the program makes it, without waiting for anything.
#ifndef CLSAN_COMPARE_SNAPSHOT_H_
#define CLSAN_COMPARE_SNAPSHOT_H_

#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "compare/recording.h"
#include "kernels/host/program.h"

namespace clsan::compare {

// The inputs arrive by reads that go into the program's queue where the launch will go, so they see
// what the launch sees, however long it is held back. Failures are worded for the coverage.
class Snapshot {
 public:
  explicit Snapshot(const cl_icd_dispatch& driver) : driver_(driver) {}

  // Fills in all but the inputs. `samplers` says which of the arguments are samplers.
  absl::Status Describe(kernels::Program& program, cl_device_id device, const kernels::Plan& plan,
                        const kernels::Launch& launch, const std::vector<bool>& samplers);

  // Enqueues the reads. Even if it fails, this object must stay until HasArrived().
  absl::Status Start(const kernels::Launch& launch);

  // The launch must come after these.
  std::vector<cl_event> reads() const;

  bool HasArrived() const;
  bool IsWhole() const;  // It has arrived, and no read has failed.

  // Lets go of the inputs and the events, once it has arrived.
  void Clear();

  uint64_t bytes() const;
  Recording& recording() { return recording_; }

 private:
  struct Origin {
    void* handle = nullptr;  // A cl_mem, or an SVM pointer.
    bool is_svm = false;
    kernels::Storage storage;
  };

  absl::StatusOr<size_t> AddMemory(const kernels::Argument& given, const kernels::Object& object,
                                   const kernels::Element& element);
  cl_int ReadThroughCopy(const kernels::Launch& launch, size_t index, cl_event* event);

  const cl_icd_dispatch& driver_;
  Recording recording_;
  std::vector<Origin> origins_;  // By memory.
  mutable std::mutex mutex_;     // One thread may still ask HasArrived() while another clears.
  std::vector<kernels::Owned<cl_event>> reads_;
};

}  // namespace clsan::compare

#endif  // CLSAN_COMPARE_SNAPSHOT_H_
