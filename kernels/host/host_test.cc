// Tests of the parts that need no OpenCL device.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "absl/strings/str_cat.h"
#include "kernels/host/disk_cache.h"
#include "kernels/host/proof.h"
#include "kernels/host/setup.h"
#include "kernels/host/subprocess.h"
#include "kernels/plan/encoding.h"
#include "report/log_directory.h"

namespace clsan::kernels {
namespace {

using absl::StrCat;

constexpr char kRewriter[] = "kernels/rewriter/rewriter";

Plan PlanOf(const std::string& source) {
  const FlattenRequest request = {.units = {{source}},
                                  .macros = {{{"__OPENCL_C_VERSION__", "120"}}}};
  const auto flat = Decode<FlattenReply>(*RunFilter(kRewriter, "flatten", Encode(request)));
  return *Decode<Plan>(*RunFilter(kRewriter, "plan", Encode(PlanRequest{flat->source, "k"})));
}

// For k(global int *a, int n).
Launch LaunchOf(uint64_t elements, int n, size_t items, size_t group, size_t offset = 0) {
  static const char kRoot = 0;
  const char* bytes = reinterpret_cast<const char*>(&n);
  return {.geometry = {.offset = {offset, 0, 0}, .global = {items, 1, 1}, .local = {group, 1, 1}},
          .arguments = {{.storage = {.root = &kRoot, .size = 4 * elements}},
                        {.bytes = {bytes, bytes + sizeof n}}}};
}

// A store inside a guard inside a loop, with a twin in C++ to say what it really does.
class RandomKernel {
 public:
  explicit RandomKernel(std::mt19937& random) {
    for (int& choice : choices_) choice = static_cast<int>(random() % 840);
    for (auto& sum : sums_) {
      for (int& factor : sum) factor = random() % 2 == 0 ? 0 : static_cast<int>(random() % 5) - 1;
    }
    sums_[kStart][3] = sums_[kEnd][3] = sums_[kRight][1] = sums_[kRight][3] = 0;
  }

  std::string Source() const {
    const char* type = choices_[0] % 3 == 0 ? "uint" : "int";
    const std::string guard =
        StrCat("(", type, ")", Text(kLeft), kOperators[choices_[1] % 6], Text(kRight));
    const std::string store = StrCat("a[", Text(kIndex), " + 40] = 1;");
    const std::string bodies[] = {store, StrCat("if (", guard, ") ", store),
                                  StrCat("if (!(", guard, ")) continue; ", store),
                                  StrCat("if (!(", guard, ")) break; ", store)};
    return StrCat("kernel void k(global int *a, int n) {\n",
                  "int gid = get_global_id(0), lid = get_local_id(0), i = 0;\n",
                  "for (i = ", Text(kStart), "; i < ", Text(kEnd), "; i += ", Step(), ") {",
                  bodies[choices_[2] % 4], "} }");
  }

  // The items that store to each element.
  std::map<int, std::set<int>> Run(int n, int items, int group, int offset) const {
    std::map<int, std::set<int>> stores;
    for (int item = 0; item < items; ++item) {
      int values[] = {item + offset, item % group, n / 2, 0, 1};
      const auto sum = [&](int which) {
        return std::inner_product(values, values + 5, sums_[which], 0);
      };
      for (int& i = values[3] = sum(kStart); i < sum(kEnd); i += Step()) {
        const int64_t mask = choices_[0] % 3 == 0 ? int64_t{UINT32_MAX} : -1;
        const int64_t a = sum(kLeft) & mask, b = sum(kRight) & mask;
        const bool outcomes[] = {(a < b), a <= b, (a > b), a >= b, a == b, a != b};
        if (choices_[2] % 4 == 0 || outcomes[choices_[1] % 6]) {
          stores[sum(kIndex) + 40].insert(item);
        } else if (choices_[2] % 4 == 3) {
          break;
        }
      }
    }
    return stores;
  }

 private:
  enum { kStart, kEnd, kLeft, kRight, kIndex };
  static constexpr const char* kOperators[] = {"<", "<=", ">", ">=", "==", "!="};

  int Step() const { return 1 + choices_[3] % 3; }
  std::string Text(int which) const {
    const int* f = sums_[which];
    return StrCat("(", f[0], " * gid + ", f[1], " * lid + ", f[2], " * (n / 2) + ", f[3], " * i + ",
                  f[4], ")");
  }

  int choices_[4];
  int sums_[5][5];
};

TEST(Proof, ClaimsOnlyWhatIsTrue) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): must be repeatable.
  int proven = 0;
  int owned = 0;
  for (int round = 0; round < 80; ++round) {
    const RandomKernel kernel(random);
    SCOPED_TRACE(kernel.Source());
    const Plan plan = PlanOf(kernel.Source());
    ASSERT_EQ(plan.hooks.size(), 1) << plan.failure;
    for (int trial = 0; trial < 50; ++trial) {
      const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
      const int n = below(30) - 3, group = 1 + below(4), items = group * (1 + below(4));
      const int offset = below(2) * 5, elements = 30 + below(100);
      const Proof proof = Prove(plan, LaunchOf(elements, n, items, group, offset));
      const auto stores = kernel.Run(n, items, group, offset);
      for (const auto& [element, writers] : stores)
        EXPECT_FALSE(proof.owned[0] && writers.size() > 1);
      owned += proof.owned[0] && items > 1 && !stores.empty();
      if (!proof.proven[0]) continue;
      const ByteRange written = proof.footprints.repeatable[0].written;
      ASSERT_EQ(written.empty(), stores.empty());
      if (stores.empty()) continue;
      ++proven;
      EXPECT_EQ(written.begin, 4 * stores.begin()->first);
      EXPECT_EQ(written.end, 4 * stores.rbegin()->first + 4);
      EXPECT_LE(written.end, 4 * elements);
    }
  }
  EXPECT_GT(proven, 100);
  EXPECT_GT(owned, 20);
}

TEST(Proof, KnowsThatUnsignedValuesWrap) {
  for (const char* body : {"uint i = get_global_id(0) - 1; (a + 1)[i] = 1;",
                           "for (uint i = n; i >= 0; i--) a[i] = 1;"}) {
    const Plan plan = PlanOf(StrCat("kernel void k(global int *a, int n) {", body, "}"));
    EXPECT_FALSE(Prove(plan, LaunchOf(64, 8, 8, 4)).proven.at(0)) << body;
  }
}

// Rehearses `body` for groups of 16, and says what holds of `l` and of all hooks of the script.
std::string Rehearsed(const std::string& body, Given given = Given::kGroupShape) {
  const Plan plan = PlanOf(
      StrCat("#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\nint twice(int x) { return 2 * x; }\n"
             "kernel void k(global int *a, int n) {\n"
             "local int l[16]; const int lid = get_local_id(0), gid = get_global_id(0);",
             body, "}"));
  EXPECT_EQ(plan.failure, "");
  const Rehearsal rehearsal = Rehearse(plan, LaunchOf(64, 8, 64, 16), given);
  bool bounded = true, unanimous = true;
  for (size_t n = 0; n < plan.hooks.size(); ++n) {
    if (plan.hooks[n].form == Form::kVote) unanimous &= rehearsal.proven[n];
    if (plan.hooks[n].space == Space::kLocal) bounded &= rehearsal.proven[n];
  }
  return StrCat(bounded ? "" : "bounds ", rehearsal.orderly.at(1) ? "" : "shadow ",
                unanimous ? "" : "votes ");
}

TEST(Rehearsal, LeavesToTheDeviceOnlyWhatItMust) {
  const std::pair<const char*, const char*> cases[] = {
      {"l[lid] = 1; for (int s = 8; s; s >>= 1) { SYNC; if (lid < s) l[lid] += l[lid + s]; }", ""},
      {"l[lid] = 1; SYNC; for (int s = 8; s; s >>= 1) if (lid < s) l[lid] += l[lid + s];",
       "shadow "},
      {"for (int i = 0; i < n; i++) { l[lid] = i; SYNC; a[gid] += l[15 - lid]; SYNC; }", ""},
      {"for (int i = 0; i < n; i++) { l[lid] = i; SYNC; a[gid] += l[15 - lid]; }", "shadow "},
      {"l[lid] = 1; barrier(CLK_GLOBAL_MEM_FENCE); a[gid] = l[lid ^ 1];", "shadow "},
      {"l[lid] = 1; if (n) SYNC; a[gid] = l[lid ^ 1];", "shadow "},
      {"l[lid] = a[gid]; SYNC; if (lid % 2 == 0 && l[lid] > 0) l[lid + 1] = 0;", ""},
      {"l[lid] = a[gid]; SYNC; if (lid % 2 == 0 && l[lid] > 0) l[lid / 2] = 0;", "shadow "},
      {"if (gid < n) l[lid] = 1; else l[lid] = 0; SYNC; a[gid] = l[0];", ""},
      {"if (gid < n) l[lid] = 1; SYNC; a[gid] = l[0];", "shadow "},
      {"if (a[gid]) l[lid] = 1; else l[lid ^ 1] = 0;", "shadow "},
      {"l[lid] = 0; SYNC; atomic_inc(l + a[gid]); SYNC; a[gid] = l[lid];", "bounds "},
      {"l[lid] = 0; SYNC; atomic_inc(l + a[gid]); a[gid] = l[lid];", "bounds shadow "},
      {"if (n) return; SYNC; if (lid == 0) { l[0] = 1; return; } if (lid == 1) l[0] = 2;",
       "shadow "},
      {"switch (a[gid]) { case 0: l[lid] = 1; break; default: l[lid] = 2; }", ""},
      {"int i = lid; switch (a[gid]) { case 0: i = 0; case 1: l[i] = 2; }", "bounds shadow "},
      {"if (lid < 8) l[twice(lid)] = l[twice(lid) + 1] = 1; SYNC; a[gid] = l[lid];", ""},
      {"if (lid < 8) vstore2((int2)1, lid, l); SYNC; a[gid] = l[lid];", ""},
      {"if (lid < 8) vstore2((int2)1, 0, l + lid);", "shadow "},
      {"int i = lid; l[i++] = 1; SYNC; l[i] = 2;", "bounds shadow "},
      {"((local char *)l)[(uchar)(lid * 32) / 8] = 1;", "shadow "},
      {"l[lid] = 1; if (lid < 16) SYNC;", ""},
      {"l[lid] = 1; if (n && lid == 0) return; SYNC;", "votes "},
      {"l[lid] = 1; if (lid < 8) SYNC;", "bounds shadow votes "},
      {"for (int i = 0; i < 5000; i++) if (lid == 0) l[i / 4096 * 16] = 1;", "bounds "},
  };
  for (const auto& [body, left] : cases) EXPECT_EQ(Rehearsed(body), left) << body;
  EXPECT_EQ(Rehearsed("l[(lid + n) % 16] = 1;"), "bounds shadow ");
  EXPECT_EQ(Rehearsed("l[(lid + n) % 16] = 1;", Given::kSteering), "");
}

TEST(Setup, ShadowIsAtMostTwiceTheBytesWritten) {
  constexpr uint64_t kElements = 1 << 20;
  const Launch launch = LaunchOf(kElements, 0, 64, 16);
  const auto shadow = [&](const char* body) {
    const Plan plan = PlanOf(
        StrCat("kernel void k(global int *a, int n) { int i = get_global_id(0);", body, "}"));
    const auto setup = ChooseSetup(plan, {}, launch, Prove(plan, launch), Effort::kFull, false);
    const uint64_t halves = setup.shadow_size / (2 * kElements);
    return halves / 2.0;
  };
  EXPECT_EQ(shadow("a[a[i]] = 1;"), 2);
  EXPECT_EQ(shadow("((global char *)a)[a[i]] = 1;"), 2);
  EXPECT_EQ(shadow("((global int4 *)a)[i ^ 1] = 1;"), 0.5);
  EXPECT_EQ(shadow("a[i] += 1;"), 0);
  EXPECT_EQ(shadow("atomic_inc(a + (i & 3));"), 0);
  EXPECT_EQ(shadow("n = a[a[i]];"), 0);
}

TEST(Rewriter, RefusesAMalformedRequest) { EXPECT_EQ(*RunFilter(kRewriter, "plan", "junk"), ""); }

TEST(Rewriter, ParsesAroundAssemblyThatIsNotCalled) {
  const Plan plan = PlanOf(
      "int lane(void) { int i; asm volatile(\"mov.u32 %0, %%laneid;\" : \"=r\"(i)); return i; }\n"
      "kernel void k(global int *a, int n) { a[n] = 1; }");
  EXPECT_EQ(plan.failure, "");
  EXPECT_EQ(plan.hooks.size(), 1);
}

TEST(Rewriter, MayBeMissing) { EXPECT_FALSE(RunFilter("no/such/program", "plan", "").ok()); }

TEST(DiskCache, StaysWithinItsSizeAndSparesOtherFiles) {
  const std::string folder = ::testing::TempDir() + "/bounded";
  std::filesystem::create_directories(folder);
  std::ofstream(folder + "/notes") << "mine";
  DiskCache cache(folder, 10'000);
  for (int i = 0; i < 100; ++i) cache.Put(StrCat(i), std::string(1000, 'x'));
  EXPECT_LE(std::distance(std::filesystem::directory_iterator(folder), {}), 11);
  EXPECT_EQ(ReadFile(folder + "/notes", SIZE_MAX).value_or(""), "mine");
}

TEST(DiskCache, IgnoresADamagedEntry) {
  const std::string folder = ::testing::TempDir() + "/damaged";
  DiskCache cache(folder, 10'000);
  cache.Put("key", "value");
  EXPECT_EQ(cache.Get("key"), "value");
  std::ofstream(std::filesystem::directory_iterator(folder)->path(), std::ios::app) << "!";
  EXPECT_EQ(cache.Get("key"), std::nullopt);
}

TEST(DiskCache, NeverShowsHalfAnEntry) {
  std::vector<std::jthread> writers;
  for (const char letter : {'a', 'b', 'c'}) {
    writers.emplace_back([letter] {
      DiskCache cache(::testing::TempDir() + "/shared", 1 << 30);
      for (int i = 0; i < 50; ++i) {
        cache.Put("key", std::string(100'000, letter));
        const std::string value = cache.Get("key").value_or("?");
        EXPECT_TRUE(value == std::string(100'000, value[0]));
      }
    });
  }
}

}  // namespace
}  // namespace clsan::kernels
