// clsan-rewriter flatten|plan: reads an encoded request and writes the encoded reply.
//
// It is a program of its own because drivers load their own LLVM, and because a crash in Clang
// must not take the checked program along.
#include <iostream>
#include <iterator>
#include <string>

#include "kernels/plan/encoding.h"
#include "kernels/rewriter/frontend.h"
#include "kernels/rewriter/planner.h"

namespace {

template <typename Request, typename Reply>
int Serve(Reply (*answer)(const Request&)) {
  const auto request =
      clsan::kernels::Decode<Request>(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  if (!request) {
    std::cerr << "clsan-rewriter: the request is malformed\n";
    return 1;
  }
  std::cout << clsan::kernels::Encode(answer(*request)) << std::flush;
  return std::cout ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const std::string job = argc == 2 ? argv[1] : "";
  if (job == "flatten") return Serve(clsan::kernels::Flatten);
  if (job == "plan") return Serve(clsan::kernels::MakePlan);
  std::cerr << "usage: clsan-rewriter flatten|plan\nThe clsan layer runs this program itself.\n";
  return 2;
}
