// Says which accesses are ordered, and keeps those that later ones could race with.
//
// Each *grain* of a shared object has cells in global memory: one for its last plain write, a pair
// for its readers, and a pair for each kind and scope of atomic operation that the program has. A
// cell holds a *mark*. From the top, that is the number of the group's barriers so far, that of the
// sub-group's since then, the group, the actor within it, and the site plus 1. An asynchronous copy
// has an actor of its own, and its event in place of the barriers, downwards from the highest
// number.
//
// The cells of one kind lie together in a *plane*, so that neighbouring items touch neighbouring
// words.
//
// An access first leaves its mark, and then looks at those that it conflicts with. Of two accesses
// at least one therefore sees the other, whichever comes first.

#if KERNLIT_CHECKS_RACES

#define KERNLIT_WRITER 0
#define KERNLIT_READERS 1
#define KERNLIT_ATOMICS(scope, is_load) (3 + 2 * ((scope) * KERNLIT_ATOMIC_KINDS + (is_load)))
#define KERNLIT_SITE_MASK (((kernlit_cell)1 << KERNLIT_SITE_BITS) - 1)

// The scopes of atomic operations, from the widest on. Plain accesses are as if they had the last.
#define KERNLIT_DEVICE 0
#define KERNLIT_GROUP 1
#define KERNLIT_SUB_GROUP 2
#define KERNLIT_ITEM 3

typedef volatile __global kernlit_cell *kernlit_cells;

// How one access sees the marks of others.
typedef struct {
    kernlit_cell own;
    // The bits of a mark that tell groups, actors and a sub-group's steps apart.
    kernlit_cell group, actor, steps;
    // These are as in the context and in the header.
    uint sub_group, events, barriers_at;
    ulong pending, most_barriers, plane, zero;
} kernlit_view;

// The cell with this number of the grain whose first cell is at `cells`.
#define KERNLIT_CELL(cells, number) ((cells) + (number) * view.plane)

KERNLIT_INLINE bool kernlit_is_in_sub_group(kernlit_cell other, kernlit_view view) {
    uint number = (other & view.actor & ~view.group) >> KERNLIT_SITE_BITS;
    return KERNLIT_HAS_SUB_GROUPS && ((other ^ view.own) & view.group) == 0 &&
           number >= view.sub_group >> 16 && number <= (view.sub_group & 0xffff);
}

// Whether a mark of this group is that of a copy which is still going on.
KERNLIT_INLINE bool kernlit_is_copying(kernlit_cell other, kernlit_view view) {
#if KERNLIT_HAS_COPIES
    ulong event = view.most_barriers - (other >> view.barriers_at);
    return kernlit_is_pending(event, view.events, view.pending);
#else
    return false;
#endif
}

// Whether a barrier or a wait stands between a mark and the access.
KERNLIT_INLINE bool kernlit_precedes(kernlit_cell other, kernlit_view view) {
    kernlit_cell differing = (other ^ view.own) & ~KERNLIT_SITE_MASK;
    if ((differing & view.group) != 0 || kernlit_is_copying(other, view)) return false;
    if ((differing & ~view.actor & ~view.steps) != 0) return true;
    return (differing & view.steps) != 0 && kernlit_is_in_sub_group(other, view);
}

// Whether a mark is of an actor outside `scope`, and nothing orders it with the access.
KERNLIT_INLINE bool kernlit_is_rival(kernlit_cell other, uint scope, kernlit_view view) {
    if (other == 0 || scope == KERNLIT_DEVICE) return false;
    if (((other ^ view.own) & view.group) != 0) return true;
    if (scope == KERNLIT_GROUP) return false;
    if (kernlit_is_copying(other, view)) return true;
    if (scope == KERNLIT_SUB_GROUP && kernlit_is_in_sub_group(other, view)) return false;
    return ((other ^ view.own) & view.actor) != 0 && !kernlit_precedes(other, view);
}

KERNLIT_INLINE kernlit_cell kernlit_rival_in(kernlit_cells pair, uint scope, kernlit_view view) {
    kernlit_cell first = *pair, second = *KERNLIT_CELL(pair, 1);
    if (kernlit_is_rival(first, scope, view)) return first;
    return kernlit_is_rival(second, scope, view) ? second : 0;
}

// Whether the access races with more of the later ones than `second` does, apart from those that
// race with `first` anyway.
KERNLIT_INLINE bool kernlit_outdoes(kernlit_cell first, kernlit_cell second, bool is_copy,
                                    kernlit_view view) {
    if (((second ^ first) & view.group) != 0) return false;
    if (((view.own ^ first) & view.group) != 0) return true;
    if (kernlit_is_copying(second, view)) return false;
    return is_copy || (KERNLIT_HAS_SUB_GROUPS && view.steps != 0 &&
                       !kernlit_is_in_sub_group(first, view) &&
                       !kernlit_is_in_sub_group(second, view));
}

// Leaves a mark in a pair. Two marks can stand for any number, because a later access can be by the
// actor of only one of them: the first cell stays with one group, and the second goes to the actor
// that is farthest from the first, in another group or another sub-group if there is one.
KERNLIT_INLINE void kernlit_join(kernlit_cells pair, kernlit_cell mark, bool is_copy,
                                 kernlit_view view) {
    kernlit_cell first = *pair;
    while (first == 0 || kernlit_precedes(first, view)) {
        kernlit_cell found = KERNLIT_COMPARE_AND_SWAP(pair, first, mark);
        if (found == first) return;
        first = found;
    }
    if (((first ^ mark) & ~KERNLIT_SITE_MASK) == 0) return;
    kernlit_cell second = *KERNLIT_CELL(pair, 1);
    while (second == 0 || kernlit_precedes(second, view) ||
           kernlit_outdoes(first, second, is_copy, view)) {
        kernlit_cell found = KERNLIT_COMPARE_AND_SWAP(KERNLIT_CELL(pair, 1), second, mark);
        if (found == second) return;
        second = found;
    }
}

// Records an access to one grain with `mark`. It gives the marks of two accesses that race with it,
// or 0: that of the last plain write in `writer`, and another as its result.
KERNLIT_INLINE kernlit_cell kernlit_visit(kernlit_cells cells, uint mode, kernlit_cell mark,
                                          bool is_in_phase, kernlit_view view,
                                          __private kernlit_cell *writer) {
    bool is_atomic = KERNLIT_USES_ATOMICS && (mode & KERNLIT_ATOMIC), writes = mode & KERNLIT_WRITE;
    uint scope = !is_atomic                        ? KERNLIT_ITEM
                 : mode & KERNLIT_SUB_GROUP_SCOPE ? KERNLIT_SUB_GROUP
                 : mode & KERNLIT_GROUP_SCOPE     ? KERNLIT_GROUP
                                                  : KERNLIT_DEVICE;
    kernlit_cell last;
    if (writes && !is_atomic) {
        last = KERNLIT_SWAP(KERNLIT_CELL(cells, KERNLIT_WRITER), mark);
        // A GPU must not load the other marks before it has left this one.
        cells += last & view.zero;
    } else {
        uint pair = is_atomic ? KERNLIT_ATOMICS(scope, !writes) : KERNLIT_READERS;
        bool is_copy = KERNLIT_HAS_COPIES && (mode & KERNLIT_BY_COPY);
        kernlit_join(KERNLIT_CELL(cells, pair), mark, is_copy, view);
        last = *KERNLIT_CELL(cells, KERNLIT_WRITER);
    }
    *writer = kernlit_is_rival(last, KERNLIT_ITEM, view) ? last : 0;
    if (is_in_phase) return 0;
    kernlit_cell rival = 0;
    if (writes) rival = kernlit_rival_in(KERNLIT_CELL(cells, KERNLIT_READERS), KERNLIT_ITEM, view);
    for (uint other = 0; other < KERNLIT_ATOMIC_SCOPES; other++) {
        uint narrower = other > scope ? other : scope;
        if (narrower == KERNLIT_DEVICE) continue;
        for (uint is_load = 0; is_load < (writes ? KERNLIT_ATOMIC_KINDS : 1); is_load++) {
            kernlit_cells pair = KERNLIT_CELL(cells, KERNLIT_ATOMICS(other, is_load));
            if (rival == 0) rival = kernlit_rival_in(pair, narrower, view);
        }
    }
    return rival;
}

#endif
