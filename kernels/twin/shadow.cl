// Updates shadow cells. A twin has this twice: for global memory and for local memory.
//
//   CLSAN_FOR(name)  the name with the memory's suffix
//   CLSAN_CELLS      the address space of its cells
//   CLSAN_CROWD      the flag after which more reads of a cell tell nothing new

// Returns whether the cell held `*old`; if not, that is updated.
CLSAN_INLINE int CLSAN_FOR(clsan_swap)(volatile CLSAN_CELLS ulong* cell, __private ulong* old,
                                       ulong next) {
#if CLSAN_ATOMIC_CELLS
  const ulong expected = *old;
  *old = atom_cmpxchg(cell, expected, next);
  return *old == expected;
#else
  *cell = next;
  return 1;
#endif
}

CLSAN_INLINE ulong CLSAN_FOR(clsan_exchange)(volatile CLSAN_CELLS ulong* cell, ulong next) {
#if CLSAN_ATOMIC_CELLS
  return atom_xchg(cell, next);
#else
  const ulong old = *cell;
  *cell = next;
  // Items that run in lock step have all read the cell before any wrote it.
  const ulong rival = *cell;
  return rival != next && (CLSAN_MASK(rival) & CLSAN_MASK(next)) != 0 ? rival : old;
#endif
}

// Judges the access in full, and returns what the cell held before. A write is in it already.
CLSAN_OUTLINE ulong CLSAN_FOR(clsan_settle)(volatile CLSAN_CELLS ulong* cell, ulong old, ulong now,
                                            uint manner, uint first, uint span, uint fenced,
                                            __global uint* page, uint hook, uint item, ulong at,
                                            uint object, uint last_barrier) {
  const int updates = manner != CLSAN_INSPECTS && CLSAN_KIND(now) != CLSAN_WRITE;
  uint problem;
  ulong next;
  do {
    next = clsan_judge(old, now, manner, first, span, fenced, &problem);
  } while (next != old && updates && !CLSAN_FOR(clsan_swap)(cell, &old, next));
  if (problem != 0) {
    clsan_record(page, hook, CLSAN_KIND(old) << 4 | problem, item, at, old, object, last_barrier);
  }
  return old;
}

// Deals with the usual cases itself, as clsan_judge would. Returns whether the grain had a value.
CLSAN_TOUCH uint CLSAN_FOR(clsan_touch)(volatile CLSAN_CELLS ulong* cell, ulong now, uint manner,
                                        uint first, uint span, uint fenced, __global uint* page,
                                        uint hook, uint item, ulong at, uint object,
                                        uint last_barrier) {
  const int is_local = CLSAN_CROWD == CLSAN_SHARED_IN_GROUP;
  const int writes = CLSAN_KIND(now) == CLSAN_WRITE && manner != CLSAN_INSPECTS;
  ulong old = writes ? CLSAN_FOR(clsan_exchange)(cell, now) : *cell;
  const int forgotten = old == 0 || (is_local && CLSAN_EPOCH(old) < fenced);
  if (writes) {
    const int crowded = CLSAN_KIND(old) != CLSAN_WRITE &&
                        (CLSAN_EXTRA(old) & (CLSAN_SHARED_IN_GROUP | CLSAN_SHARED_BY_GROUPS)) != 0;
    if (forgotten || (CLSAN_ITEM(old) == CLSAN_ITEM(now) && !crowded)) return clsan_has_value(old);
  } else if (manner != CLSAN_INSPECTS) {
    const uint has_value = clsan_has_value(old);
    if (forgotten &&
        CLSAN_FOR(clsan_swap)(cell, &old, now | CLSAN_AS_EXTRA(has_value * CLSAN_HAS_VALUE))) {
      return has_value;
    }
    // A crowd in one group counts only until the next barrier.
    const ulong same = is_local ? 63 | (ulong)CLSAN_MAX_EPOCH << CLSAN_EPOCH_SHIFT : 63;
    const ulong crowd = CLSAN_AS_EXTRA(CLSAN_CROWD);
    if ((old & (same | crowd)) == ((now & same) | crowd)) return clsan_has_value(old);
  }
  return clsan_has_value(CLSAN_FOR(clsan_settle)(cell, old, now, manner, first, span, fenced, page,
                                                 hook, item, at, object, last_barrier));
}

// Records an access to `size` bytes at `at`, and returns whether any of them had a value. Unless
// the access is `aligned` to whole grains, a grain is four bytes. `value` is what a write stores.
CLSAN_INLINE uint CLSAN_FOR(clsan_shadow)(__private clsan_item* w, CLSAN_CELLS ulong* cells, ulong at,
                                          uint size, uint grain, int aligned, uint kind, uint tag,
                                          uint manner, uint hook, uint object, int hashed,
                                          const __private uchar* value) {
  const ulong stamp = (ulong)(kind | w->actor << CLSAN_ITEM_SHIFT) |
                      (ulong)w->epoch << CLSAN_EPOCH_SHIFT | (ulong)tag << CLSAN_TAG_SHIFT;
  uint has_value = 0;
  for (uint done = 0; done < size;) {
    const uint position = aligned ? 0 : (uint)(at + done) & 3;
    const uint room = aligned ? 1u << grain : 4 - position;
    const uint count = size - done < room ? size - done : room;
    const uint mask = aligned ? 15 : ((1u << count) - 1) << position;
    const uint hash = hashed ? clsan_hash(value + done, count, position) : 0;
    has_value |= CLSAN_FOR(clsan_touch)(
        cells + ((at + done) >> grain), stamp | mask << CLSAN_MASK_SHIFT | CLSAN_AS_EXTRA(hash),
        manner, w->first, w->span, w->CLSAN_FOR(fenced), w->page, hook, w->first + w->lane, at,
        object, w->last_barrier);
    done += count;
  }
  return has_value;
}

#undef CLSAN_FOR
#undef CLSAN_CELLS
#undef CLSAN_CROWD
