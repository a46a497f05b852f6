// The part of every twin that does not depend on the kernel. protocol.h has the formats.

#if __OPENCL_C_VERSION__ >= 120
#define CLSAN_STATIC static
#else
#define CLSAN_STATIC
#endif
#define CLSAN_INLINE CLSAN_STATIC __attribute__((always_inline))
#define CLSAN_OUTLINE CLSAN_STATIC __attribute__((noinline))

#if CLSAN_ATOMIC_CELLS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#if CLSAN_WIDE
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
typedef ulong clsan_offset;
#define CLSAN_ATOMIC_MAX atom_max
#else
typedef uint clsan_offset;
#define CLSAN_ATOMIC_MAX atomic_max
#endif

// After a branch between barriers, PoCL 7 can give a group's first item the global id that follows
// its last. Its local id is right.
#if CLSAN_SERIAL
CLSAN_INLINE size_t clsan_global_id(uint d) {
#if __OPENCL_C_VERSION__ >= 200
  const size_t size = get_enqueued_local_size(d);
#else
  const size_t size = get_local_size(d);
#endif
  return get_global_offset(d) + get_group_id(d) * size + get_local_id(d);
}
#undef get_global_id
#define get_global_id clsan_global_id
#endif

// What a work-item knows about itself.
typedef struct {
  __global uint* page;
  volatile __local uint* ballots;
  uint lane;   // Its linear id in the group,
  uint lanes;  // and the size of the group.
  uint group;
  uint first;  // The group owns the item numbers from `first`,
  uint span;   // and so many of them.
  uint actor;  // The number under which it accesses memory.
  uint epoch;  // Barriers passed.
  // Accesses of the group with an epoch below these are ordered before the present.
  uint fenced_global;
  uint fenced_local;
  uint last_barrier;
  uint votes;
  uint diverged;  // One more than the hook of a vote that split the group, until it rejoins.
  uint dissenter;
  uint read_unset;
  uint stored;  // To global or local memory.
} clsan_item;

CLSAN_INLINE void clsan_begin(__private clsan_item* w, __global uint* page, uint span) {
  w->page = page;
  w->lane = get_local_id(0) +
            get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
  w->lanes = get_local_size(0) * get_local_size(1) * get_local_size(2);
  w->group = get_group_id(0) +
             get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
  w->span = span != 0 ? span : w->lanes;
  w->first = w->group * w->span;
  w->actor = w->first + w->lane;
  w->epoch = w->fenced_global = w->fenced_local = w->last_barrier = 0;
  w->votes = w->diverged = w->dissenter = w->read_unset = w->stored = 0;
}

CLSAN_INLINE void clsan_end(__private clsan_item* w, uint span) {
  if (w->read_unset & w->stored) w->page[CLSAN_UNSET_STORED] = 1;
  // Tells the host which group size the driver chose.
  if ((span | w->group | w->lane) != 0) return;
  w->page[0] = get_local_size(0);
  w->page[1] = get_local_size(1);
  w->page[2] = get_local_size(2);
}

CLSAN_OUTLINE void clsan_record(__global uint* page, uint hook, uint problem, uint item,
                                ulong at, ulong other, uint object, uint detail) {
  const uint key = (hook + 1) << 8 | problem;
  for (uint i = 0; i < CLSAN_RECORD_COUNT; ++i) {
    __global uint* record = page + CLSAN_RECORDS + 8 * ((key * 37 / 8 + i) % CLSAN_RECORD_COUNT);
    uint seen = *(volatile __global uint*)record;
    if (seen == 0) seen = atomic_cmpxchg(record, 0u, key);
    if (seen == key) return;
    if (seen != 0) continue;
    page[CLSAN_HAS_RECORDS] = 1;
    record[1] = item;
    record[2] = (uint)at;
    record[3] = (uint)(at >> 32);
    record[4] = (uint)other;
    record[5] = (uint)(other >> 32);
    record[6] = object;
    record[7] = detail;
    return;
  }
}

CLSAN_INLINE void clsan_report(__private clsan_item* w, uint hook, uint problem, ulong at,
                               ulong other, uint object, uint detail) {
  clsan_record(w->page, hook, problem, w->first + w->lane, at, other, object, detail);
}

#define CLSAN_ADDRESS(pointer) ((ulong)(size_t)(pointer))
#define CLSAN_PAIR(low, high) ((ulong)(uint)(low) | (ulong)(uint)(high) << 32)
// The address of a variable that the item has not named yet. Zero is a good local address.
#define CLSAN_NOWHERE ((size_t)0x40000000)

// One comparison, once the compiler has hoisted the part that is the same for every item.
CLSAN_INLINE int clsan_fits(ulong at, ulong size, ulong limit) {
  return at < (size <= limit ? limit - size + 1 : 0);
}

CLSAN_INLINE ulong clsan_distance(ulong at, ulong limit) { return (long)at < 0 ? -at : at - limit; }

// Memory is mapped in pages, so a load that ends on the same one as the object cannot fault.
CLSAN_INLINE int clsan_ends_beside(ulong base, ulong at, ulong size, ulong limit) {
  return (at < limit) & (((base + at + size - 1) ^ (base + limit - 1)) < 4096);
}

CLSAN_INLINE int clsan_in_ranges(ulong8 r, ulong begin, ulong end) {
  return ((begin >= r.s0) & (end <= r.s1)) | ((begin >= r.s2) & (end <= r.s3)) |
         ((begin >= r.s4) & (end <= r.s5)) | ((begin >= r.s6) & (end <= r.s7));
}

// The bits for some bytes of a private object, of which each bit covers 1 << grain.
CLSAN_INLINE ulong clsan_bits(ulong at, ulong size, uint grain) {
  const uint low = at >> grain, high = (at + size - 1) >> grain;
  return (((ulong)2 << (high - low)) - 1) << low;
}

// Footprints.

CLSAN_INLINE void clsan_widen(__private clsan_offset* bounds, ulong at, ulong size) {
  const clsan_offset begin = ~(clsan_offset)at, end = at + size;
  bounds[0] = begin > bounds[0] ? begin : bounds[0];
  bounds[1] = end > bounds[1] ? end : bounds[1];
}

// Groups take turns at several copies of the footprints, to keep off each other's cache lines.
#define CLSAN_PUBLISHED(w, word)                                       \
  ((volatile __global clsan_offset*)((w)->page + CLSAN_FOOTPRINTS + \
                                     (w)->group % CLSAN_STRIPES * CLSAN_STRIPE_WORDS + (word)))

CLSAN_INLINE void clsan_publish(__private clsan_item* w, uint word, clsan_offset value) {
  // On a CPU a look is cheaper than an atomic operation.
  if (value > (CLSAN_CPU ? *CLSAN_PUBLISHED(w, word) : 0)) {
    CLSAN_ATOMIC_MAX(CLSAN_PUBLISHED(w, word), value);
  }
}

// Barriers.

// Returns whether to go on to the barrier. Outside CPUs, a divergent one could hang.
CLSAN_INLINE int clsan_arrive(__private clsan_item* w, uint hook) {
  if (!CLSAN_MAY_DIVERGE || w->diverged == 0) return 1;
  clsan_report(w, hook, CLSAN_DIVERGENCE, 0, w->dissenter, 0, w->diverged - 1);
  return CLSAN_CPU;
}

CLSAN_INLINE void clsan_pass(__private clsan_item* w, uint hook, uint flags) {
  w->last_barrier = hook;
  w->epoch += w->epoch < CLSAN_MAX_EPOCH;
  // Once epochs run out, the accesses of one group all count as ordered.
  const uint spent = w->epoch == CLSAN_MAX_EPOCH;
  if ((flags & CLK_GLOBAL_MEM_FENCE) != 0 || spent) w->fenced_global = w->epoch + spent;
  if ((flags & CLK_LOCAL_MEM_FENCE) != 0 || spent) w->fenced_local = w->epoch + spent;
}

// Votes alternate between two ballots, so that one barrier a vote is enough.
CLSAN_INLINE int clsan_vote(__private clsan_item* w, uint hook, int choice, int certain,
                            int forced) {
  if (CLSAN_MAY_DIVERGE && w->diverged != 0) return choice;
  const uint round = ++w->votes;
  volatile __local uint* ballot = w->ballots + (round & 1) * 4;
  ballot[choice] = round;
  ballot[2 + choice] = w->first + w->lane;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int split = ballot[0] == round && ballot[1] == round;
  if (certain) {
    if (split) clsan_report(w, hook, CLSAN_DIVERGENCE, choice, ballot[3 - choice], 0, hook);
    return split ? forced : choice;
  }
  w->diverged = split ? hook + 1 : 0;
  w->dissenter = ballot[3 - choice];
  return choice;
}

// Shadow cells.

#define CLSAN_KIND(cell) ((uint)(cell) & 3)
#define CLSAN_MASK(cell) ((uint)(cell) >> CLSAN_MASK_SHIFT & 15)
#define CLSAN_ITEM(cell) ((uint)(cell) >> CLSAN_ITEM_SHIFT)
#define CLSAN_EPOCH(cell) ((uint)((cell) >> CLSAN_EPOCH_SHIFT) & CLSAN_MAX_EPOCH)
#define CLSAN_EXTRA(cell) ((uint)((cell) >> CLSAN_EXTRA_SHIFT))
#define CLSAN_AS_EXTRA(bits) ((ulong)(bits) << CLSAN_EXTRA_SHIFT)

// How an access treats the cell.
#define CLSAN_RECORDS_ITSELF 0
#define CLSAN_IS_OWN 1    // It is probably the item that will write here, and a poor witness.
#define CLSAN_INSPECTS 2  // It is made for the whole group, and leaves no trace.

CLSAN_INLINE uint clsan_has_value(ulong cell) {
  return CLSAN_KIND(cell) > CLSAN_READ || (CLSAN_EXTRA(cell) & CLSAN_HAS_VALUE) != 0;
}

// Never zero, which stands for an unknown value.
CLSAN_INLINE uint clsan_hash(const __private uchar* value, uint count, uint position) {
  uint word = 0;
  for (uint i = 0; i < count; ++i) word += ((uint)value[i] << (position + i) % 4 * 8) * (i / 4 * 6 + 1);
  return word % 1021 + 1;
}

// Judges the access `now` against the one in the cell, and returns what the cell should become.
CLSAN_INLINE ulong clsan_judge(ulong old, ulong now, uint manner, uint first, uint span,
                               uint fenced, __private uint* problem) {
  const uint old_kind = CLSAN_KIND(old), kind = CLSAN_KIND(now);
  const ulong has_value = CLSAN_AS_EXTRA(clsan_has_value(old) ? CLSAN_HAS_VALUE : 0);
  *problem = 0;
  if ((CLSAN_MASK(old) & CLSAN_MASK(now)) == 0) return kind == CLSAN_WRITE ? now : now | has_value;

  const uint flags = old_kind == CLSAN_WRITE ? 0 : CLSAN_EXTRA(old);
  const int other_group = ((CLSAN_ITEM(old) - first) & CLSAN_ITEM_MASK) >= span;
  const int foreign = other_group || (flags & CLSAN_SHARED_BY_GROUPS) != 0;
  const int recent = CLSAN_EPOCH(old) >= fenced;
  const int same_epoch = CLSAN_EPOCH(old) == CLSAN_EPOCH(now);
  const int other_item = CLSAN_ITEM(old) != CLSAN_ITEM(now) ||
                         (flags & CLSAN_SHARED_IN_GROUP) != 0 || manner == CLSAN_INSPECTS;
  const int unordered = foreign || (recent && other_item);
  const int compatible = old_kind == kind && kind != CLSAN_WRITE;

  if (unordered && !compatible) {
    const int same_value = old_kind == kind && CLSAN_EXTRA(now) != 0 &&
                           CLSAN_EXTRA(now) == CLSAN_EXTRA(old) && CLSAN_MASK(old) == CLSAN_MASK(now);
    *problem = same_value ? CLSAN_SAME_VALUE : foreign || same_epoch ? CLSAN_RACE : CLSAN_FENCE;
    return kind == CLSAN_WRITE || old_kind == CLSAN_READ ? now : old;
  }
  if (other_group && (flags & CLSAN_GROUP_WROTE) != 0) {
    *problem = CLSAN_RACE_WITH_EARLIER_WRITE;
    return old;
  }
  if (kind == CLSAN_WRITE) return now;

  // The flags of a cell speak for all of its bytes.
  const int inherits = (CLSAN_MASK(now) & ~CLSAN_MASK(old)) == 0;
  if (!unordered) {
    if (recent && inherits && (old_kind != CLSAN_READ || kind == CLSAN_READ)) return old;
    const int wrote = inherits && (old_kind == CLSAN_WRITE || (flags & CLSAN_GROUP_WROTE) != 0);
    return now | has_value | CLSAN_AS_EXTRA(wrote ? CLSAN_GROUP_WROTE : 0);
  }
  if (!inherits || CLSAN_MASK(old) != CLSAN_MASK(now)) return old;
  const uint shared = foreign ? CLSAN_SHARED_BY_GROUPS : CLSAN_SHARED_IN_GROUP;
  const int replaces = (flags & shared) == 0 && manner != CLSAN_IS_OWN && (foreign || same_epoch);
  return (replaces ? now : old) | CLSAN_AS_EXTRA(flags | shared);
}
