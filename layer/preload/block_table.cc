#include "layer/preload/block_table.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace clsan::preload {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr size_t kPage = 4096;

// glibc's blocks are at least this far apart. Where another allocator packs tiny ones closer, the
// later one takes the cell.
constexpr size_t kSmallGranule = 32;

// What a cell says of the block that starts in its granule. One word, so that it is always read
// whole. Zero stands for no block.
class Entry {
 public:
  static constexpr size_t kSites = 1 << 14;
  static constexpr size_t kMaxSize = (size_t{1} << 37) - 1;
  static constexpr uint64_t kMarked = 1 << 12;  // Alone, it stands for a marked page.

  explicit Entry(uint64_t word) : word_(word) {}
  Entry(const Block& block, uint64_t site)
      : word_(block.size << 27 | site << 13 | block.begin % kPage | kLive) {}

  uint64_t word() const { return word_; }
  bool live() const { return (word_ & kLive) != 0; }
  bool marked() const { return (word_ & kMarked) != 0; }
  size_t site() const { return word_ >> 13 & (kSites - 1); }
  size_t size() const { return word_ >> 27; }

  // `address` is any that its cell covers.
  uintptr_t Begin(uintptr_t address) const {
    return address - address % kPage + word_ % kPage - kLive;
  }
  bool Starts(uintptr_t address) const { return (word_ ^ (address | kLive)) % kPage == 0; }

 private:
  static constexpr uint64_t kLive = 1;  // Blocks begin at even addresses.

  uint64_t word_;
};
using Cell = std::atomic<uint64_t>;

// The cells for a stretch of addresses. Blocks of a page or more have cells of their own, so that
// the start of one is quick to find.
struct Leaf {
  static constexpr size_t kSpan = size_t{1} << 26;

  template <size_t kGranule>
  Cell& At(uintptr_t address) {
    return (kGranule == kPage ? large.data() : small.data())[address % kSpan / kGranule];
  }

  std::array<Cell, kSpan / kPage> large;
  std::array<Cell, kSpan / kSmallGranule> small;
};

constexpr uintptr_t kAddressSpace = uintptr_t{1} << 47;

std::array<Leaf*, kAddressSpace / Leaf::kSpan> leaves;  // Used atomically.
constinit std::atomic<size_t> largest_block = 0;
constinit std::array<std::atomic<uintptr_t>, Entry::kSites> sites = {};

Leaf* LeafOf(uintptr_t address) {
  const size_t index = address / Leaf::kSpan;
  return index < leaves.size() ? std::atomic_ref(leaves[index]).load(std::memory_order_acquire)
                               : nullptr;
}

// Zeroed memory straight from the kernel, past any interposed mmap. The first caller's stays.
[[gnu::noinline, gnu::cold]] Leaf* MakeLeaf(uintptr_t address) {
  if (address >= kAddressSpace) return nullptr;
  const int saved_errno = errno;
  const auto memory = syscall(SYS_mmap, nullptr, sizeof(Leaf), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  Leaf* present = nullptr;
  if (memory != -1 && !std::atomic_ref(leaves[address / Leaf::kSpan])
                           .compare_exchange_strong(present, reinterpret_cast<Leaf*>(memory))) {
    syscall(SYS_munmap, memory, sizeof(Leaf));
  }
  errno = saved_errno;
  return LeafOf(address);
}

size_t HomeOf(uintptr_t site) { return site * 0x9e3779b97f4a7c15 >> 50; }
static_assert(Entry::kSites == 1 << (64 - 50));

// A small number for a return address, or zero if the table has no room for it.
size_t SiteNumber(uintptr_t address) {
  for (size_t probe = 0; probe < 8; ++probe) {
    const size_t index = (HomeOf(address) + probe) % sites.size();
    uintptr_t present = sites[index].load(kRelaxed);
    if (index != 0 && present == 0 && sites[index].compare_exchange_strong(present, address))
      return index;
    if (present == address) return index;
  }
  return 0;
}

[[gnu::noinline]] void AddAnyBlock(Block block, uint64_t mark = 0) {
  Leaf* leaf = LeafOf(block.begin);
  if (leaf == nullptr) leaf = MakeLeaf(block.begin);
  if (leaf == nullptr || block.begin % 2 != 0 || block.size > Entry::kMaxSize) return;
  if (block.size > largest_block.load(kRelaxed)) largest_block.store(block.size, kRelaxed);
  Cell& cell =
      block.size < kPage ? leaf->At<kSmallGranule>(block.begin) : leaf->At<kPage>(block.begin);
  cell.store(Entry(block, SiteNumber(block.allocated_at)).word() | mark, kRelaxed);
}

Block BlockOf(Entry entry, uintptr_t begin) {
  return {begin, entry.size(), sites[entry.site()].load(kRelaxed)};
}

// Empties the cell of the block that starts at `begin`, and returns what it held.
Entry Take(uintptr_t begin) {
  Leaf* leaf = LeafOf(begin);
  if (leaf == nullptr) return Entry(0);
  Cell* cell = &leaf->At<kSmallGranule>(begin);
  if (!Entry(cell->load(kRelaxed)).Starts(begin)) cell = &leaf->At<kPage>(begin);
  const Entry entry(cell->load(kRelaxed));
  if (!entry.Starts(begin)) return Entry(0);
  cell->store(0, kRelaxed);
  return entry;
}

// Only the nearest block that starts at or before `address` can hold it.
template <size_t kGranule>
bool Find(uintptr_t address, size_t reach, bool mark, Block& block) {
  for (size_t back = 0; back <= std::min(reach + kGranule, address); back += kGranule) {
    Leaf* leaf = LeafOf(address - back);
    if (leaf == nullptr) {
      back += (address - back) % Leaf::kSpan / kGranule * kGranule;
      continue;
    }
    Cell& cell = leaf->At<kGranule>(address - back);
    uint64_t word = cell.load(kRelaxed);
    const Entry entry(word);
    const uintptr_t begin = entry.Begin(address - back);
    if (!entry.live() || begin > address) continue;
    if (address != begin && address - begin >= entry.size()) return false;
    if (mark && !entry.marked()) cell.compare_exchange_strong(word, word | Entry::kMarked);
    block = BlockOf(entry, begin);
    return true;
  }
  return false;
}

}  // namespace

// Most blocks are small, and come from a place that is known.
void AddBlock(const Block& block) {
  Leaf* leaf = LeafOf(block.begin);
  const size_t site = HomeOf(block.allocated_at);
  if (leaf == nullptr || block.size >= kPage || block.begin % 2 != 0 ||
      sites[site].load(kRelaxed) != block.allocated_at) [[unlikely]] {
    return AddAnyBlock(block);
  }
  leaf->At<kSmallGranule>(block.begin).store(Entry(block, site).word(), kRelaxed);
}

bool TakeBlock(uintptr_t begin, Block& block) {
  const Entry entry = Take(begin);
  block = BlockOf(entry, entry.live() ? begin : 0);
  return entry.marked();
}

void ResizeBlock(uintptr_t begin, size_t size) {
  const Entry entry = Take(begin);
  if (!entry.live()) return;
  AddAnyBlock({begin, size, BlockOf(entry, begin).allocated_at}, entry.word() & Entry::kMarked);
}

bool FindBlock(uintptr_t address, size_t reach, bool mark, Block& block) {
  return Find<kSmallGranule>(address, 0, mark, block) || Find<kPage>(address, 0, mark, block) ||
         Find<kSmallGranule>(address, std::min(reach, kPage), mark, block) ||
         Find<kPage>(address, std::min(reach, largest_block.load(kRelaxed)), mark, block);
}

void MarkPage(uintptr_t address) {
  Leaf* leaf = LeafOf(address);
  if (leaf == nullptr) leaf = MakeLeaf(address);
  if (leaf == nullptr) return;
  Cell& cell = leaf->At<kPage>(address);
  if (uint64_t none = 0; cell.load(kRelaxed) == none)
    cell.compare_exchange_strong(none, Entry::kMarked);
}

bool TakePageMarks(uintptr_t begin, size_t size) {
  constexpr size_t kLongestSearch = size_t{1} << 36;
  bool found = false;
  for (size_t offset = 0; offset < std::min(size, kLongestSearch); offset += kPage) {
    Leaf* leaf = LeafOf(begin + offset);
    if (leaf == nullptr || leaf->At<kPage>(begin + offset).load(kRelaxed) != Entry::kMarked)
      continue;
    leaf->At<kPage>(begin + offset).store(0, kRelaxed);
    found = true;
  }
  return found;
}

}  // namespace clsan::preload
