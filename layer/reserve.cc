// Not all code survives a failed allocation: the JSON library allocates in its destructors. So the
// linker sends this library's operator new here (--wrap). The first failure frees a reserve, on
// which the calls in progress finish, and ends the checking.
#include "layer/reserve.h"

#include <atomic>
#include <new>

#include "layer/layer.h"

namespace clsan {
namespace {

constexpr size_t kReserveSize = 16 << 20;  // Never touched, so it costs only addresses.
constinit std::atomic<void*> reserve = nullptr;

}  // namespace

void SetMemoryAside() { reserve = ::operator new(kReserveSize); }

}  // namespace clsan

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void* __real__Znwm(size_t size);

extern "C" void* __wrap__Znwm(size_t size) {
  try {
    return __real__Znwm(size);
  } catch (const std::bad_alloc&) {
    // A large request, as for a copy of a buffer, says little about what is left.
    void* block = size < clsan::kReserveSize ? clsan::reserve.exchange(nullptr) : nullptr;
    if (block == nullptr) throw;
    clsan::Layer::checking = false;
    ::operator delete(block, clsan::kReserveSize);
    return __real__Znwm(size);
  }
}
// NOLINTEND(bugprone-reserved-identifier)
