#include "tests/kernel_generator.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"

namespace clsan::testing {

const char kGeneratedPreamble[] =
    "typedef struct { int value; } Box;\n"
    "#define AT(array, index) array[index]\n"
    "global int *global_at(global int *p, int i) { return p + i; }\n"
    "local int *local_at(local int *p, int i) { return &p[i]; }\n";

namespace {

constexpr int kGroup = 16;
constexpr int kItems = 64;
constexpr int kLocalFence = 1;
constexpr int kGlobalFence = 2;

enum Kind { kRead, kWrite, kUpdate, kAtomic, kBarrier };

// The first `lanes` items of each group take the step. An item's element is
// (lane * scale + rotate) % 16 + shift, in the part of `a` that belongs to group ^ swap, or in `l`.
struct Step {
  Kind kind = kBarrier;
  int lanes = kGroup;
  int fences = kLocalFence | kGlobalFence;
  bool local = false;
  int scale = 1;
  int rotate = 0;
  int shift = 0;
  int swap = 0;
  int spelling = 0;

  int Element(int item) const {
    return (item % kGroup * scale + rotate) % kGroup + shift +
           (local ? 0 : (item / kGroup ^ swap) * kGroup);
  }
};

class Dice {
 public:
  explicit Dice(std::mt19937& random) : random_(random) {}
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }

 private:
  std::mt19937& random_;
};

// Between two barriers, an array is only read, only updated atomically, or shared out.
void AddPhase(bool local, Dice& dice, std::vector<Step>& steps) {
  const int use = dice.Below(4);
  Step step = {.local = local, .scale = 2 * dice.Below(8) + 1, .rotate = dice.Below(kGroup)};
  for (int count = 1 + dice.Below(2); count > 0; --count) {
    step.kind = use == 0 ? kRead : use == 1 ? kAtomic : static_cast<Kind>(dice.Below(kAtomic));
    if (use < 2) step.scale = dice.Below(kGroup);
    step.lanes = dice.Below(4) == 0 ? 1 + dice.Below(kGroup) : kGroup;
    step.spelling = dice.Below(5);
    steps.push_back(step);
  }
}

void Mutate(Dice& dice, std::vector<Step>& steps) {
  const int mutation = dice.Below(7);
  if (mutation == 0) {
    steps.front().lanes = 1 + dice.Below(kGroup - 1);
    return;
  }
  int index = 0;
  do {
    index = dice.Below(steps.size());
  } while ((steps[index].kind == kBarrier) != (mutation <= 3) ||
           (mutation == 6 && steps[index].local));
  Step& step = steps[index];
  if (mutation == 1) steps.erase(steps.begin() + index);
  if (mutation == 2) step.fences = dice.Below(3);
  if (mutation == 3) step.lanes = 1 + dice.Below(kGroup - 1);
  if (mutation == 4) step.shift = dice.Below(2) == 0 ? 1 : -1;
  if (mutation == 5) step.scale = 2 * dice.Below(8);
  if (mutation == 6) step.swap = 1 + dice.Below(3);
}

std::string Print(const Step& step, int number) {
  const std::string guard = step.lanes < kGroup ? absl::StrCat("if (lid < ", step.lanes, ") ") : "";
  if (step.kind == kBarrier) {
    return absl::StrCat("  ", guard, "barrier(0",
                        (step.fences & kLocalFence) != 0 ? " | CLK_LOCAL_MEM_FENCE" : "",
                        (step.fences & kGlobalFence) != 0 ? " | CLK_GLOBAL_MEM_FENCE" : "", ");\n");
  }
  std::string index =
      absl::Substitute("(lid * $0 + $1) % 16 + $2", step.scale, step.rotate, step.shift);
  if (!step.local) absl::StrAppend(&index, " + (group ^ ", step.swap, ") * 16");
  constexpr const char* kSpellings[] = {"$1[$2]", "*($1 + ($2))", "AT($1, $2)", "*$0_at($1, $2)",
                                        "(($0 Box *)$1)[$2].value"};
  const std::string place = absl::StrReplaceAll(
      kSpellings[step.spelling],
      {{"$0", step.local ? "local" : "global"}, {"$1", step.local ? "l" : "a"}, {"$2", index}});
  // Stores that could race differ in value, since a race on one value is only a note.
  const std::string value = absl::StrCat("gid + ", kItems * (number % 15));
  const std::string statements[] = {"sum += " + place, absl::StrCat(place, " = ", value),
                                    absl::StrCat(place, " += 3"),
                                    absl::StrCat("atomic_add(&", place, ", 2)")};
  return absl::StrCat("  ", guard, statements[step.kind], ";\n");
}

// Compares every pair of accesses.
std::set<std::string> Simulate(const std::vector<Step>& steps) {
  struct Access {
    int step, item, element;
  };
  std::set<std::string> faults;
  std::vector<Access> accesses;
  for (int index = 0; index < static_cast<int>(steps.size()); ++index) {
    const Step& step = steps[index];
    if (step.kind == kBarrier && step.lanes < kGroup) return {"barrier-divergence"};
    for (int item = 0; item < kItems && step.kind != kBarrier; ++item) {
      if (item % kGroup >= step.lanes) continue;
      const int element = step.Element(item);
      if (element < 0 || element >= (step.local ? kGroup : kItems)) {
        faults.insert("kernel-bounds");
        continue;
      }
      bool has_value = !step.local || step.kind == kWrite;
      for (const Access& before : accesses) {
        const Step& earlier = steps[before.step];
        const bool same_group = before.item / kGroup == item / kGroup;
        if (earlier.local != step.local || before.element != element || (step.local && !same_group))
          continue;
        bool separated = false;
        bool ordered = before.item == item;
        for (int between = before.step; between < index && same_group; ++between) {
          if (steps[between].kind != kBarrier) continue;
          separated = true;
          ordered |= (steps[between].fences & (step.local ? kLocalFence : kGlobalFence)) != 0;
        }
        has_value |= ordered && earlier.kind != kRead;
        const bool compatible =
            earlier.kind == step.kind && (step.kind == kRead || step.kind == kAtomic);
        if (!ordered && !compatible) faults.insert(separated ? "barrier-fence" : "kernel-race");
      }
      if (!has_value) faults.insert("kernel-uninit");
      accesses.push_back({index, item, element});
    }
  }
  return faults;
}

}  // namespace

GeneratedKernel GenerateKernel(const std::string& name, bool mutate, std::mt19937& random) {
  Dice dice(random);
  std::vector<Step> steps = {{.kind = kWrite, .local = true}};
  for (int phases = 2 + dice.Below(2); phases > 0; --phases) {
    steps.emplace_back();
    for (const bool local : {false, true}) AddPhase(local, dice, steps);
  }
  if (mutate) Mutate(dice, steps);

  std::string source = absl::StrCat(
      "kernel void ", name, "(global int *a, global int *b, local int *l) {\n",
      "  int gid = get_global_id(0), lid = get_local_id(0), group = get_group_id(0), sum = 0;\n");
  for (size_t i = 0; i < steps.size(); ++i) source += Print(steps[i], static_cast<int>(i));
  return {source + "  b[gid] = sum;\n}\n", Simulate(steps)};
}

}  // namespace clsan::testing
