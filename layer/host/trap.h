// Catches the first access to some bytes, by protecting pages and by watchpoints.
#ifndef CLSAN_LAYER_HOST_TRAP_H_
#define CLSAN_LAYER_HOST_TRAP_H_

#include <sys/types.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "layer/host/address_space.h"
#include "support/stack.h"
#include "tracker/region.h"

namespace clsan::host {

struct Hit {
  absl::Span<const uintptr_t> stack() const { return {frames.data(), depth}; }

  uint64_t address = 0;
  bool write = false;
  bool frame_returned = false;
  pid_t thread = 0;
  void* python_thread = nullptr;
  size_t depth = 0;
  std::array<uintptr_t, kMaxStackDepth> frames;
};

// Whether an instruction belongs to this library.
bool IsOwnCode(uintptr_t address);

// A signal handler only notes the hit, lifts the protection, and waits a while for Disarm().
// Apart from that, everything here needs the layer's lock.
class Trap {
 public:
  struct Plan {
    Region bytes;
    bool reads_too = false;
    bool use_pages = true;   // Only pages wholly inside `bytes` are ever protected.
    bool own_pages = false;  // They are clsan's, so nothing need be asked about them.
    int watchpoints = 0;     // How many to use, at most, on what no page covers.
    uint32_t rotation = 0;   // Varies the words that they are put on.

    // The driver may use the bytes meanwhile. Then no page is protected, only the calling thread
    // is watched, and what it does inside OpenCL calls is let pass.
    bool shared = false;
    StackFrame frame;
  };

  Trap() = default;
  Trap(const Trap&) = delete;
  ~Trap() { Disarm(); }

  // Returns why some bytes are not covered, or null if all are.
  const char* Arm(const Plan& plan);

  // Returns the hit, if there was one.
  std::optional<Hit> Disarm();

  const Hit* hit() const;

  // The pages that were protected, or an empty range.
  Range pages() const { return pages_; }

  // Before clsan itself overwrites the bytes with those `distance` further on.
  void ExpectContents(uint64_t distance);

  // Blocks until some trap may have a hit, Wake() is called or `limit` has passed. Returns false in
  // the last case.
  static bool WaitForHit(std::optional<std::chrono::nanoseconds> limit);
  static void Wake();

  // A system call raises no signal, so its caller says what it is about to touch.
  static void OnSystemCall(uintptr_t bytes, size_t size, bool writes, const void* frame);

 private:
  int slot_ = -1;
  Range pages_;
};

}  // namespace clsan::host

#endif  // CLSAN_LAYER_HOST_TRAP_H_
