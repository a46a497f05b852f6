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

// One word, so that it is always read whole. All zeros stands for no block.
struct Entry {
  uint64_t size : 38;
  uint64_t offset : 9;  // Of the block in its granule, in units of 8 bytes.
  uint64_t site : 15;
  uint64_t live : 1;
  uint64_t marked : 1;  // Without `live`: the page is marked.
};
using Cell = std::atomic<Entry>;

// Zeroed memory straight from the kernel, past any interposed mmap. The first caller's stays.
template <typename T>
[[gnu::noinline]] T* Install(std::atomic<T*>& slot, size_t count) {
  const int saved_errno = errno;
  const auto address = syscall(SYS_mmap, nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  errno = saved_errno;
  if (address == -1) return nullptr;
  T* present = nullptr;
  if (slot.compare_exchange_strong(present, reinterpret_cast<T*>(address))) return slot.load();
  syscall(SYS_munmap, address, count * sizeof(T));
  return present;
}

// A cell for each granule of 2^kShift bytes, which holds the block that starts there.
template <int kShift>
class Shadow {
 public:
  static constexpr size_t kGranule = size_t{1} << kShift;

  template <bool kCreate = false>
  Cell* At(uintptr_t address) {
    if (address >> (kTopShift + kTopBits) != 0) return nullptr;
    auto* middle =
        Child<kCreate>(top_[address >> kTopShift], size_t{1} << (kTopShift - kLeafShift));
    if (middle == nullptr) return nullptr;
    const uintptr_t within_top = address % (uintptr_t{1} << kTopShift);
    Cell* leaf =
        Child<kCreate>(middle[within_top >> kLeafShift], size_t{1} << (kLeafShift - kShift));
    return leaf == nullptr ? nullptr : &leaf[address % (uintptr_t{1} << kLeafShift) >> kShift];
  }

  static uintptr_t Begin(uintptr_t address, Entry entry) {
    return address - address % kGranule + 8 * uintptr_t{entry.offset};
  }

 private:
  static constexpr int kLeafShift = 25;
  static constexpr int kTopShift = 38;
  static constexpr int kTopBits = 9;

  template <bool kCreate, typename T>
  static T* Child(std::atomic<T*>& slot, size_t count) {
    T* child = slot.load(std::memory_order_acquire);
    return child == nullptr && kCreate ? Install(slot, count) : child;
  }

  std::array<std::atomic<std::atomic<Cell*>*>, 1 << kTopBits> top_ = {};
};

// glibc's blocks are at least 32 bytes apart. Where another allocator packs tiny ones closer, the
// later one takes the cell.
constinit Shadow<5> small_blocks;
constinit Shadow<12> large_blocks;
constinit std::atomic<size_t> largest_block = 0;
constinit std::array<std::atomic<uintptr_t>, 1 << 15> sites = {};

// A small number for a return address, or zero if the table has no room for it.
uint64_t SiteNumber(uintptr_t address) {
  const size_t home = (address * 0x9e3779b97f4a7c15) >> 49;
  for (size_t probe = 0; probe < 8; ++probe) {
    const size_t index = (home + probe) % sites.size();
    uintptr_t present = sites[index].load(kRelaxed);
    if (index != 0 && present == 0 && sites[index].compare_exchange_strong(present, address))
      return index;
    if (present == address) return index;
  }
  return 0;
}

template <int kShift>
void Add(Shadow<kShift>& shadow, const Block& block, bool marked) {
  Cell* cell = shadow.template At<true>(block.begin);
  if (cell == nullptr) return;
  cell->store(
      {block.size, block.begin % shadow.kGranule / 8, SiteNumber(block.allocated_at), true, marked},
      kRelaxed);
}

void Add(const Block& block, bool marked) {
  if (block.begin % 8 != 0 || block.size >> 38 != 0) return;
  if (block.size < kPage) return Add(small_blocks, block, marked);
  if (block.size > largest_block.load(kRelaxed)) largest_block.store(block.size, kRelaxed);
  Add(large_blocks, block, marked);
}

template <int kShift>
Entry Take(Shadow<kShift>& shadow, uintptr_t begin) {
  Cell* cell = shadow.At(begin);
  const Entry entry = cell != nullptr ? cell->load(kRelaxed) : Entry{};
  if (!entry.live || shadow.Begin(begin, entry) != begin) return {};
  cell->store({}, kRelaxed);
  return entry;
}

// Only the nearest block that starts at or before `address` can hold it.
template <int kShift>
bool Find(Shadow<kShift>& shadow, uintptr_t address, size_t reach, Block& block) {
  for (size_t back = 0; back <= std::min(reach + shadow.kGranule, address);
       back += shadow.kGranule) {
    const Cell* cell = shadow.At(address - back);
    if (cell == nullptr) {
      back += (address - back) % (1 << 20) / shadow.kGranule * shadow.kGranule;  // No leaf here.
      continue;
    }
    const Entry entry = cell->load(kRelaxed);
    const uintptr_t begin = shadow.Begin(address - back, entry);
    if (!entry.live || begin > address) continue;
    block = {begin, entry.size, sites[entry.site].load(kRelaxed)};
    return address == begin || address - begin < entry.size;
  }
  return false;
}

}  // namespace

void AddBlock(const Block& block) { Add(block, /*marked=*/false); }
void MarkBlock(const Block& block) { Add(block, /*marked=*/true); }

bool TakeBlock(uintptr_t begin, Block& block) {
  Entry entry = Take(small_blocks, begin);
  if (!entry.live) entry = Take(large_blocks, begin);
  if (entry.live) block = {begin, entry.size, sites[entry.site].load(kRelaxed)};
  return entry.marked;
}

bool FindBlock(uintptr_t address, size_t reach, Block& block) {
  return Find(large_blocks, address, 0, block) ||
         Find(small_blocks, address, std::min(reach, kPage), block) ||
         Find(large_blocks, address, std::min(reach, largest_block.load(kRelaxed)), block);
}

void MarkPage(uintptr_t address) {
  Entry none = {};
  if (Cell* cell = large_blocks.At<true>(address))
    cell->compare_exchange_strong(none, {.marked = true});
}

bool TakePageMarks(uintptr_t begin, size_t size) {
  constexpr size_t kLongestSearch = size_t{1} << 36;
  bool found = false;
  for (size_t offset = 0; offset < std::min(size, kLongestSearch); offset += kPage) {
    Cell* cell = large_blocks.At(begin + offset);
    const Entry entry = cell != nullptr ? cell->load(kRelaxed) : Entry{};
    if (entry.live || !entry.marked) continue;
    cell->store({}, kRelaxed);
    found = true;
  }
  return found;
}

}  // namespace clsan::preload
