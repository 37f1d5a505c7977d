// Finds races, and reads of local memory that nobody has written.
//
// Each *grain* of a shared object has cells in global memory: one for its last plain write, two for
// its readers, and two each for atomic writes and atomic loads if the program has any. A cell holds
// a *mark*. From the top, that is the number of barriers so far, the group, the actor within it,
// and the site plus 1. An asynchronous copy has an actor of its own, and counts waits in place of
// barriers, downwards from the highest number.
//
// An access first leaves its mark, and then looks at those that it conflicts with. Of two accesses
// at least one therefore sees the other, whichever comes first.

#if KERNLIT_CELLS

#define KERNLIT_WRITER 0
#define KERNLIT_READERS 1
#define KERNLIT_ATOMICS 3
#define KERNLIT_LOADS 5
#define KERNLIT_HAS_ATOMICS (KERNLIT_CELLS > KERNLIT_ATOMICS)
#define KERNLIT_HAS_LOADS (KERNLIT_CELLS > KERNLIT_LOADS)
#define KERNLIT_SITE_MASK (((kernlit_cell)1 << KERNLIT_SITE_BITS) - 1)

typedef volatile __global kernlit_cell *kernlit_cells;

// How one access sees the marks of others.
typedef struct {
    kernlit_cell own;
    // The bits of a mark that tell groups and actors apart.
    kernlit_cell group, actor;
    // The mark of the copies that its group has not waited for, without a site.
    kernlit_cell pending;
} kernlit_view;

KERNLIT_INLINE bool kernlit_is_ordered(kernlit_cell other, kernlit_view view) {
    kernlit_cell differing = (other ^ view.own) & ~KERNLIT_SITE_MASK;
    bool is_pending = KERNLIT_HAS_COPIES && (other & ~KERNLIT_SITE_MASK) == view.pending;
    bool is_across_barrier = (differing & view.group) == 0 && (differing & ~view.actor) != 0;
    return other == 0 || (differing & view.actor) == 0 || (is_across_barrier && !is_pending);
}

// The mark in a pair that nothing orders with the access, or 0.
KERNLIT_INLINE kernlit_cell kernlit_rival_in(kernlit_cells pair, kernlit_view view) {
    kernlit_cell first = pair[0], second = pair[1];
    if (!kernlit_is_ordered(first, view)) return first;
    return kernlit_is_ordered(second, view) ? 0 : second;
}

// Leaves a mark in a pair. Two marks can stand for any number, because a later access can be by the
// actor of only one of them: the first cell stays with one group, and the second goes to another
// group if there is one, and else to another actor between the same barriers.
KERNLIT_INLINE void kernlit_join(kernlit_cells pair, kernlit_cell own, kernlit_view view) {
    kernlit_cell group = view.group, actor = view.actor;
    kernlit_cell period = group | ~(actor | KERNLIT_SITE_MASK);
    kernlit_cell first = pair[0];
    while (first == 0 || (((first ^ own) & group) == 0 && ((first ^ own) & period) != 0)) {
        kernlit_cell found = KERNLIT_COMPARE_AND_SWAP(pair, first, own);
        if (found == first) return;
        first = found;
    }
    if (((first ^ own) & actor) == 0) return;
    kernlit_cell second = pair[1];
    while (second == 0 || (((second ^ first) & group) == 0 && ((second ^ own) & period) != 0)) {
        kernlit_cell found = KERNLIT_COMPARE_AND_SWAP(pair + 1, second, own);
        if (found == second) return;
        second = found;
    }
}

// Records an access to one grain. It gives the mark of an access that races with it, or 0.
KERNLIT_INLINE kernlit_cell kernlit_visit(kernlit_cells cells, uint mode, kernlit_view view) {
    bool is_atomic = mode & KERNLIT_ATOMIC, writes = mode & KERNLIT_WRITE;
    kernlit_cell mark = view.own, writer;
    if (mode & KERNLIT_BY_COPY) mark = view.pending | (mark & KERNLIT_SITE_MASK);
    if (writes && !is_atomic) {
        writer = KERNLIT_SWAP(cells + KERNLIT_WRITER, mark);
    } else {
        uint pair = !is_atomic ? KERNLIT_READERS : writes ? KERNLIT_ATOMICS : KERNLIT_LOADS;
        kernlit_join(cells + pair, mark, view);
        writer = cells[KERNLIT_WRITER];
    }
    if (!kernlit_is_ordered(writer, view)) return writer;
    bool may_meet_readers = writes && !(mode & KERNLIT_IN_PHASE);
    kernlit_cell rival = may_meet_readers ? kernlit_rival_in(cells + KERNLIT_READERS, view) : 0;
    if (KERNLIT_HAS_ATOMICS && rival == 0 && !is_atomic) {
        rival = kernlit_rival_in(cells + KERNLIT_ATOMICS, view);
    }
    if (KERNLIT_HAS_LOADS && rival == 0 && !is_atomic && writes) {
        rival = kernlit_rival_in(cells + KERNLIT_LOADS, view);
    }
    return rival;
}

KERNLIT_APART void kernlit_track(KERNLIT_STATE, ulong item, ulong shadow, ulong facts, ulong offset,
                                 ulong size, kernlit_cell own, uint mode, uint waits) {
    uint site = (own & KERNLIT_SITE_MASK) - 1, grain = KERNLIT_GRAIN(facts);
    if ((mode & KERNLIT_THREE_LANES) && (mode & KERNLIT_READ)) size = size / 4 * 3;
    if ((offset | size) & ((1 << grain) - 1)) {
        kernlit_log(kernlit_state, item, site, KERNLIT_TOO_COARSE, facts, offset | size, 0, 0, 0);
        return;
    }
    kernlit_view view = {own, kernlit_state[KERNLIT_GROUP_MASK], kernlit_state[KERNLIT_ACTOR_MASK]};
    if (KERNLIT_HAS_COPIES) {
        ulong count = kernlit_state[KERNLIT_MOST_BARRIERS] - waits;
        view.pending = count << kernlit_state[KERNLIT_ITEM_BITS] << KERNLIT_SITE_BITS;
        view.pending |= (own & view.group) | kernlit_state[KERNLIT_COPIER];
    }
    if (mode & KERNLIT_BY_COPY) view.own = (own & ~view.actor) | (view.pending & view.actor);
    kernlit_cells cells = (kernlit_cells)kernlit_state + shadow + (offset >> grain) * KERNLIT_CELLS;
    ulong unwritten = 0, first_unwritten = 0, rival_at = 0;
    kernlit_cell rival = 0;
    bool reads_local = (mode & KERNLIT_READ) && KERNLIT_SPACE(facts) == KERNLIT_LOCAL;
    for (ulong at = offset; at < offset + size; at += 1 << grain, cells += KERNLIT_CELLS) {
        if (KERNLIT_CHECKS_UNINIT && reads_local && cells[KERNLIT_WRITER] == 0 &&
            !(KERNLIT_HAS_ATOMICS && cells[KERNLIT_ATOMICS] != 0)) {
            if (unwritten++ == 0) first_unwritten = at;
        }
#if KERNLIT_CHECKS_RACES
        kernlit_cell found = kernlit_visit(cells, mode, view);
        if (rival == 0) {
            rival = found;
            rival_at = at;
        }
#else
        if (mode & KERNLIT_WRITE) cells[KERNLIT_WRITER] = own;
#endif
    }
    // A struct may be copied with its padding, and with fields that nobody will use.
    if (unwritten != 0 && (!(mode & KERNLIT_OF_STRUCT) || unwritten == size >> grain)) {
        kernlit_log(kernlit_state, item, site, KERNLIT_UNWRITTEN, facts, first_unwritten, 0, 0, 0);
    }
    if (rival != 0 && !(mode & KERNLIT_IS_BLIND)) {
        uint fault = mode & KERNLIT_HAS_ACQUIRED ? KERNLIT_MAY_RACE : KERNLIT_RACE;
        kernlit_log(kernlit_state, item, site, fault, facts, rival_at, rival, view.own, 0);
    }
}

// Many kernels use local memory in *phases*: between two barriers a group only writes it, or only
// reads it. No read can then race, so none needs a mark. A launch trusts in that until a group
// mixes the two, and the host then repeats it with all marks.
KERNLIT_APART void kernlit_tell_use(KERNLIT_STATE, ulong item, kernlit_cell own, uint use) {
    uint barriers = own >> KERNLIT_SITE_BITS >> kernlit_state[KERNLIT_ITEM_BITS];
    uint phase = 2 * (barriers + 1) + (use == KERNLIT_WRITE), site = (own & KERNLIT_SITE_MASK) - 1;
    kernlit_words word = kernlit_words_of_group(kernlit_state, item) + KERNLIT_LOCAL_USE;
    if (*word == phase) return;
    uint before = atomic_xchg(word, phase);
    if (before != phase && before / 2 >= phase / 2) {
        kernlit_log(kernlit_state, 0, site, KERNLIT_MIXED_PHASE, 0, 0, 0, 0, 0);
    }
}

// Whether a read of one grain has nothing to add, as when two readers stand for it already.
// A stale value of a cell can only cause needless work, so these loads may be cached.
KERNLIT_INLINE bool kernlit_needs_no_mark(KERNLIT_CONTEXT, kernlit_object object, ulong offset,
                                          ulong size, kernlit_cell own) {
    uint grain = KERNLIT_GRAIN(KERNLIT_FACTS(object));
    if (size > 1 << grain || (offset | size) & ((1 << grain) - 1)) return false;
    __global kernlit_cell *cells = (__global kernlit_cell *)kernlit->state + KERNLIT_SHADOW(object);
    cells += (offset >> grain) * KERNLIT_CELLS;
    bool is_local = KERNLIT_SPACE(KERNLIT_FACTS(object)) == KERNLIT_LOCAL;
    if (KERNLIT_CHECKS_UNINIT && is_local && cells[KERNLIT_WRITER] == 0) return false;
    if (!KERNLIT_CHECKS_RACES || (is_local && kernlit->trusts_phases)) return true;
    kernlit_cell second = cells[KERNLIT_READERS + 1];
    if (second == 0) return false;
    if (((second ^ own) & kernlit->period_bits) == 0) return true;
    return !is_local && ((second ^ cells[KERNLIT_READERS]) & kernlit->state[KERNLIT_GROUP_MASK]);
}

#endif

// Follows an atomic operation whose result is used. With an order or a fence, it may tell the
// work-item that another one has finished, which the marks cannot show.
KERNLIT_INLINE void kernlit_acquire(KERNLIT_CONTEXT, bool has_order) {
    if (has_order || kernlit->has_fences) kernlit->doubts |= KERNLIT_HAS_ACQUIRED;
}
