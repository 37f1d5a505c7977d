// Compares the values of racing writes. A launch that has met two runs again, and then has two more
// planes of cells for that.

#if KERNLIT_CHECKS_RACES

// The values that were stored between the last two barriers, and those that ever were.
#define KERNLIT_RECENT_VALUES (KERNLIT_CELLS + 1)
#define KERNLIT_ALL_VALUES (KERNLIT_CELLS + 2)

// Such a cell has these bits, above them a hash of the first value, and at the top a period.
#define KERNLIT_IS_STORED 1
#define KERNLIT_IS_MIXED 2
#define KERNLIT_IS_CONTESTED 4
#define KERNLIT_HASH_BITS (KERNLIT_CELL_BITS == 64 ? 40 : 24)

KERNLIT_INLINE ulong kernlit_hash(ulong before, ulong more) {
    ulong product = (before ^ more) * 0x9e3779b97f4a7c15ul;
    return product ^ product >> 29;
}

KERNLIT_INLINE bool kernlit_is_harmful(kernlit_cell values) {
    return (values & KERNLIT_IS_MIXED) && (values & KERNLIT_IS_CONTESTED);
}

// Adds a store to a cell of values. It says whether the stores of this period both race and differ,
// but of a store that races with none only if that is the first to make them differ.
KERNLIT_INLINE bool kernlit_add_value(kernlit_cells cell, kernlit_cell period, ulong hash,
                                      uint flags) {
    kernlit_cell stored = (kernlit_cell)(hash >> (64 - KERNLIT_HASH_BITS)) << 3 | KERNLIT_IS_STORED;
    kernlit_cell own = period << (KERNLIT_HASH_BITS + 3) | stored, before = *cell;
    for (;;) {
        bool is_first = before == 0 || (before ^ own) >> (KERNLIT_HASH_BITS + 3) != 0;
        kernlit_cell after = (is_first ? own : before) | flags;
        if ((after ^ own) >> 3 != 0) after |= KERNLIT_IS_MIXED;
        kernlit_cell found =
            after == before ? before : KERNLIT_COMPARE_AND_SWAP(cell, before, after);
        bool is_news = (flags & KERNLIT_IS_CONTESTED) || is_first || !kernlit_is_harmful(before);
        if (found == before) return is_news && kernlit_is_harmful(after);
        before = found;
    }
}

// Says whether the stores to a grain both race and differ. `writer` is the one that this races
// with.
KERNLIT_INLINE bool kernlit_do_values_differ(kernlit_cells cells, uint mode, ulong hash,
                                             kernlit_cell writer, kernlit_view view) {
    uint own = mode & KERNLIT_HAS_VALUE ? 0 : KERNLIT_IS_MIXED;
    uint contested = own | KERNLIT_IS_CONTESTED;
    bool is_across_groups = writer != 0 && ((writer ^ view.own) & view.group) != 0;
    bool in_period =
        kernlit_add_value(KERNLIT_CELL(cells, KERNLIT_RECENT_VALUES), view.own >> view.barriers_at,
                          hash, writer != 0 && !is_across_groups ? contested : own);
    bool ever = kernlit_add_value(KERNLIT_CELL(cells, KERNLIT_ALL_VALUES), 0, hash,
                                  is_across_groups ? contested : own);
    return in_period || ever;
}

// Says whether the item has written this grain since its last barrier, and notes a write. Whatever
// races with a read after that races with the write too, so only the stored values matter.
KERNLIT_INLINE bool kernlit_has_written(KERNLIT_STATE, ulong item, ulong cell, bool writes,
                                        kernlit_view view) {
    if (kernlit_state[KERNLIT_OWN_WRITES] == 0) return false;
    __global ulong *own = kernlit_state + kernlit_state[KERNLIT_OWN_WRITES];
    own += item * KERNLIT_WRITES_KEPT + cell % KERNLIT_WRITES_KEPT;
    ulong key = kernlit_hash(kernlit_hash(1, cell), view.own & ~KERNLIT_SITE_MASK);
    if (writes) *own = key;
    return *own == key;
}

// A hash of the bits of a scalar or a vector, which must have no padding.
#define KERNLIT_HASH_OF(value) ({ \
    KERNLIT_TYPE(value) kernlit_stored = value; \
    union { ulong words[(sizeof(value) + 7) / 8]; KERNLIT_TYPE(kernlit_stored) whole; } \
        kernlit_bits = {{0}}; \
    kernlit_bits.whole = kernlit_stored; \
    ulong kernlit_so_far = kernlit_bits.words[0]; \
    for (uint kernlit_word = 1; kernlit_word < sizeof(value) / 8; kernlit_word++) { \
        kernlit_so_far = kernlit_hash(1, kernlit_so_far) ^ kernlit_bits.words[kernlit_word]; \
    } \
    kernlit_so_far; })

#endif
