// What all programs and kernels share.
#ifndef CLSAN_KERNELS_HOST_SERVICES_H_
#define CLSAN_KERNELS_HOST_SERVICES_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "kernels/host/analyser.h"
#include "kernels/host/results.h"
#include "kernels/host/workspaces.h"
#include "report/options.h"
#include "report/reporter.h"

namespace clsan::kernels {

// Must outlive every Program and every launch, so the layer never destroys it. Thread-safe.
class Services {
 public:
  // `rewriter` is the path of clsan-rewriter.
  Services(const cl_icd_dispatch& driver, const Options& options, Reporter& reporter,
           std::string rewriter);

  const Device& DeviceOf(cl_device_id id);
  std::shared_ptr<WorkspacePool> PoolOf(cl_context context, const Device& device);

  // How many of the context's references are due to twins and their buffers.
  cl_uint ReferencesTo(cl_context context);

  // Whether the kernel filters let this kernel be instrumented.
  bool IsSelected(const std::string& kernel) const;

  const cl_icd_dispatch& driver;
  const Options options;
  Reporter& reporter;
  Analyser analyser;
  ResultCollector results;

 private:
  std::mutex mutex_;
  std::map<cl_device_id, Device> devices_;
  // A pool keeps its context alive, and so lasts only as long as the kernels that use it.
  std::map<std::pair<cl_context, cl_device_id>, std::weak_ptr<WorkspacePool>> pools_;
};

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_HOST_SERVICES_H_
