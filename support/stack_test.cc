#include "support/stack.h"

#include <gtest/gtest.h>

#include <thread>

namespace clsan {
namespace {

[[gnu::noinline]] StackId Capture(uintptr_t* caller = nullptr) {
  if (caller != nullptr) *caller = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  return CaptureStack(__builtin_dwarf_cfa());
}

[[gnu::noinline]] StackId CaptureBelow(int depth) {
  volatile StackId stack = depth == 0 ? Capture() : CaptureBelow(depth - 1);
  return stack;
}

TEST(Stack, StartsAtTheCaller) {
  uintptr_t caller = 0;
  const StackId stack = Capture(&caller);
  EXPECT_EQ(ReturnAddresses(stack).at(0), caller);
}

TEST(Stack, TellsApartStacksThatDifferOnlyFarOut) {
  StackId first[3];
  StackId second[3];
  for (int round = 0; round < 3; ++round) {
    first[round] = CaptureBelow(5);
    second[round] = CaptureBelow(5);
  }
  EXPECT_NE(first[0], second[0]);
  EXPECT_EQ(first[0], first[2]);
  EXPECT_EQ(second[0], second[2]);
}

TEST(Stack, IsCutAtTheDepthLimit) {
  EXPECT_EQ(ReturnAddresses(CaptureBelow(100)).size(), kMaxStackDepth);
}

TEST(Stack, HasOneIdInAllThreads) {
  StackId stacks[2];
  for (StackId& stack : stacks) std::thread([&stack] { stack = CaptureBelow(2); }).join();
  EXPECT_NE(stacks[0], StackId::kNone);
  EXPECT_EQ(stacks[0], stacks[1]);
}

}  // namespace
}  // namespace clsan
