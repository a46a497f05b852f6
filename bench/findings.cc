// Makes a failing call from so many different stacks that clsan's journal fills up.
#include "bench/bench.h"

namespace clsan::bench {
namespace {

// Each level calls the next from four places.
template <int kLevels>
[[gnu::noinline]] int Fail(cl_context context) {
  if constexpr (kLevels == 0) {
    return clCreateBuffer(context, 0, 0, nullptr, nullptr) == nullptr ? 1 : 0;
  } else {
    return Fail<kLevels - 1>(context) + Fail<kLevels - 1>(context) + Fail<kLevels - 1>(context) +
           Fail<kLevels - 1>(context);
  }
}

}  // namespace
}  // namespace clsan::bench

int main() {
  const clsan::bench::Device device;
  return clsan::bench::Fail<7>(device.context) > 0 ? 0 : 1;
}
