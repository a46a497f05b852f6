#include "kernels/host/batch.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/ask.h"

namespace clsan::kernels {

Batch::Batch(const cl_icd_dispatch& driver, std::shared_ptr<WorkspacePool> pool,
             cl_command_queue queue)
    : driver_(driver),
      pool_(std::move(pool)),
      queue_(queue, {driver.clReleaseCommandQueue}),
      in_order_((Ask<cl_command_queue_properties>(driver.clGetCommandQueueInfo, queue,
                                                  CL_QUEUE_PROPERTIES) &
                 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0) {
  driver.clRetainCommandQueue(queue);
}

Batch::~Batch() {
  if (workspace_ == nullptr) return;
  if (!finished_) {
    pool_->Discard(*workspace_);
    if (read_ != nullptr && StatusOf(driver_, read_) > CL_COMPLETE) {
      // Memory has run out, and the pages must outlast the read.
      alignas(std::shared_ptr<char[]>) char abandoned[sizeof pages_];
      new (abandoned) std::shared_ptr<char[]>(std::move(pages_));
    }
  }
  workspace_.reset();
  pool_->Shrink();
}

absl::StatusOr<std::unique_ptr<Batch>> Batch::Open(const cl_icd_dispatch& driver,
                                                   std::shared_ptr<WorkspacePool> pool,
                                                   cl_command_queue queue, uint64_t bytes) {
  std::unique_ptr<Batch> batch(new Batch(driver, std::move(pool), queue));
  batch->workspace_ = batch->pool_->Take(bytes, batch->in_order_ ? queue : nullptr);
  if (batch->workspace_ == nullptr)
    return absl::ResourceExhaustedError("the device has no room for its shadow");

  Workspace& workspace = *batch->workspace_;
  if (workspace.room() < bytes) {
    workspace.front = 0;
    workspace.back = std::min(bytes + kSpareBytes, workspace.size);
    const std::array<cl_ulong, 16> zeroes = {};
    cl_event zeroed = nullptr;
    const cl_int error = driver.clEnqueueFillBuffer(queue, workspace.buffer.get(), zeroes.data(),
                                                    sizeof zeroes, 0, workspace.back, 0, nullptr,
                                                    batch->in_order_ ? nullptr : &zeroed);
    batch->zeroed_ = {zeroed, {driver.clReleaseEvent}};
    if (error != CL_SUCCESS) return Refused("a buffer for its twin", error);
  }
  batch->first_page_ = workspace.front;
  return batch;
}

bool Batch::HasRoom(uint64_t bytes) const {
  return in_order_ && launches_.size() < kMaxLaunches && workspace_->room() >= bytes;
}

Place Batch::Allot(uint64_t page_size, uint64_t shadow_size) {
  Workspace& workspace = *workspace_;
  return {workspace.buffer.get(), std::exchange(workspace.front, workspace.front + page_size),
          workspace.back -= shadow_size, zeroed_.get()};
}

void Batch::Add(const Place& place, Owned<cl_event> kernel, Delivery delivery) {
  kernel_ = std::move(kernel);
  launches_.emplace_back(place.page - first_page_, std::move(delivery));
}

void Batch::Close() {
  const uint64_t size = workspace_->front - first_page_;
  pages_ = pool_->inbox.Allocate(size);
  cl_event kernel = kernel_.get();
  cl_event read = nullptr;
  driver_.clEnqueueReadBuffer(queue(), workspace_->buffer.get(), CL_FALSE, first_page_, size,
                              pages_.get(), in_order_ ? 0 : 1, in_order_ ? nullptr : &kernel,
                              &read);
  read_ = {read, {driver_.clReleaseEvent}};
  if (read != nullptr) pool_->Share(*workspace_, in_order_ ? queue() : nullptr);
}

Batch::State Batch::Poll() const {
  const cl_int read = read_ != nullptr ? StatusOf(driver_, read_) : CL_INVALID_EVENT;
  if (read < CL_COMPLETE) return State::kFailed;
  const cl_int kernel = kernel_ != nullptr ? StatusOf(driver_, kernel_) : CL_QUEUED;
  // Rusticl may mark the kernel complete a moment after the read.
  if (read == CL_COMPLETE) return kernel < CL_COMPLETE ? State::kFailed : State::kDone;
  return kernel == CL_COMPLETE ? State::kArriving : State::kRunning;
}

void Batch::Deliver(State state) {
  finished_ = state == State::kDone;
  for (auto& [page, delivery] : launches_) delivery(finished_ ? &pages_[page] : nullptr);
}

}  // namespace clsan::kernels
