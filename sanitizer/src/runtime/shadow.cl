// Finds races: it leaves the marks of an access in the shadow of its object, and logs their rivals.

#if KERNLIT_CHECKS_RACES

// What `kernlit_track` needs of a context. Its address must not escape, or it would stay in memory.
#define KERNLIT_TRACKER kernlit->state, kernlit->item KERNLIT_OWN_ORDER
#if KERNLIT_HAS_COPIES || KERNLIT_HAS_SUB_GROUPS
#define KERNLIT_OWN_ORDER , kernlit->sub_group, kernlit->events, kernlit->pending
#define KERNLIT_ORDER , uint sub_group, uint events, ulong pending
#else
#define KERNLIT_OWN_ORDER
#define KERNLIT_ORDER
#endif

// `value` is the hash of what a store writes, or the event of a copy. `doubts` are the bits of the
// mode that are no constants. A compiler that inlines this can thus leave most of it out.
KERNLIT_APART void kernlit_track(KERNLIT_STATE, ulong item KERNLIT_ORDER, ulong shadow, ulong facts,
                                 ulong offset, ulong size, kernlit_cell own, uint mode, uint doubts,
                                 ulong value, ulong site) {
    uint grain = KERNLIT_GRAIN(facts);
    if ((mode & KERNLIT_THREE_LANES) && (mode & KERNLIT_READ)) size = size / 4 * 3;
    if ((offset | size) & ((1 << grain) - 1)) {
        kernlit_log(kernlit_state, item, site, KERNLIT_TOO_COARSE, facts, offset | size, 0, 0, 0);
        return;
    }
    kernlit_view view = {own, kernlit_state[KERNLIT_GROUP_MASK], kernlit_state[KERNLIT_ACTOR_MASK]};
    view.barriers_at = kernlit_state[KERNLIT_BARRIERS_AT];
    view.zero = kernlit_state[KERNLIT_ZERO];
    view.plane = kernlit_state[KERNLIT_PLANE];
#if KERNLIT_HAS_COPIES || KERNLIT_HAS_SUB_GROUPS
    view.steps = kernlit_state[KERNLIT_STEP_MASK];
    view.most_barriers = kernlit_state[KERNLIT_MOST_BARRIERS];
    view.sub_group = sub_group;
    view.events = events;
    view.pending = pending;
#endif
    kernlit_cell mark = own;
    if (KERNLIT_HAS_COPIES && (mode & KERNLIT_BY_COPY)) {
        // A copy belongs to no sub-group.
        view.sub_group = 1 << 16;
        view.own = (own & (view.group | ~view.actor)) | kernlit_state[KERNLIT_COPIER];
        mark = (view.most_barriers - value) << view.barriers_at;
        mark |= view.own & (view.actor | KERNLIT_SITE_MASK);
    }
    bool is_plain = !(mode & (KERNLIT_ATOMIC | KERNLIT_BY_COPY)), writes = mode & KERNLIT_WRITE;
    uint race = doubts & KERNLIT_HAS_ACQUIRED ? KERNLIT_MAY_RACE : KERNLIT_RACE;
    ulong cell = shadow + (offset >> grain);
    bool has_raced = doubts & KERNLIT_IS_BLIND, has_met_store = has_raced;
    for (ulong at = offset; at < offset + size; at += 1 << grain, cell++) {
        kernlit_cells cells = (kernlit_cells)kernlit_state + cell;
        if (facts & KERNLIT_IS_ALIAS) {
            uint others = kernlit_other_users(KERNLIT_CELL(cells, KERNLIT_USERS), facts, writes);
            if (others != 0) {
                kernlit_log(kernlit_state, item, site, KERNLIT_ALIASED, facts, at, others, 0, 0);
            }
        }
        bool keeps_values = doubts & KERNLIT_KEEPS_VALUES;
        if (keeps_values && is_plain &&
            kernlit_has_written(kernlit_state, item, cell, writes, view) && !writes) {
            continue;
        }
        kernlit_cell writer;
        kernlit_cell rival =
            kernlit_visit(cells, mode, mark, doubts & KERNLIT_IN_PHASE, view, &writer);
        bool may_agree = (mode & KERNLIT_HAS_VALUE) && !kernlit_is_copying(writer, view);
        if (keeps_values && writes) {
            ulong hash = kernlit_hash(kernlit_hash(at - offset, size << 32), value);
            bool differs = kernlit_do_values_differ(cells, mode, hash, writer, view);
            may_agree &= !differs;
            if (differs && rival == 0 && writer == 0 && !has_raced) {
                uint kind = race == KERNLIT_RACE ? KERNLIT_VALUES_DIFFER : race;
                kernlit_log(kernlit_state, item, site, kind, facts, at, 0, 0, 0);
                has_raced = true;
            }
        }
        if (rival == 0 && !may_agree) rival = writer;
        if (rival != 0 && !has_raced) {
            kernlit_log(kernlit_state, item, site, race, facts, at, rival, 0, 0);
            has_raced = true;
        }
        if (may_agree && writer != 0 && !has_met_store) {
            uint kind = race == KERNLIT_RACE ? KERNLIT_STORES_RACE : race;
            kernlit_log(kernlit_state, item, site, kind, facts, at, writer, 0, 0);
            has_met_store = true;
        }
    }
}

// Many kernels use local memory in *phases*: between two barriers a group only writes it, only
// reads it, or only has atomic operations on it. Then only the writes can race, so nothing else
// needs a mark. A launch trusts in that until a group mixes them, and the host then repeats it with
// all marks.
KERNLIT_APART void kernlit_tell_use(KERNLIT_STATE, ulong item, kernlit_cell own, uint use) {
    uint barriers = own >> kernlit_state[KERNLIT_BARRIERS_AT];
    uint phase = 4 * (barriers + 1) + use / 2, site = (own & KERNLIT_SITE_MASK) - 1;
    kernlit_words word = kernlit_words_of_group(kernlit_state, item) + KERNLIT_LOCAL_USE;
    if (*word == phase) return;
    uint before = atomic_xchg(word, phase);
    if (before != phase && before / 4 >= phase / 4) {
        // The groups that have not started need no shadow, since nothing of this launch will count.
        kernlit_state[KERNLIT_SHADOWED_GROUPS] = 0;
        kernlit_log(kernlit_state, 0, site, KERNLIT_MIXED_PHASE, 0, 0, 0, 0, 0);
    }
}

// Whether a read has nothing to add, as when two readers stand for it already. A stale value of a
// cell can only cause needless work, so these loads may be cached.
KERNLIT_INLINE bool kernlit_needs_no_mark(KERNLIT_CONTEXT, kernlit_object object, ulong offset,
                                          ulong size, kernlit_cell own) {
    uint grain = KERNLIT_GRAIN(KERNLIT_FACTS(object));
    if (size > 1 << grain || (offset | size) & ((1 << grain) - 1)) return false;
    if (KERNLIT_FACTS(object) & KERNLIT_IS_ALIAS) return false;
    ulong plane = kernlit->state[KERNLIT_PLANE];
    __global kernlit_cell *first = (__global kernlit_cell *)kernlit->state + KERNLIT_SHADOW(object);
    first += KERNLIT_READERS * plane + (offset >> grain);
    kernlit_cell second = first[plane];
    if (second == 0) return false;
    if (!KERNLIT_HAS_SUB_GROUPS && ((second ^ own) & kernlit->period_bits) == 0) return true;
    return KERNLIT_SPACE(KERNLIT_FACTS(object)) != KERNLIT_LOCAL &&
           ((second ^ *first) & kernlit->state[KERNLIT_GROUP_MASK]);
}

// Leaves what marks an access to a shared object needs.
KERNLIT_INLINE void kernlit_watch(KERNLIT_CONTEXT, kernlit_object object, ulong offset, ulong size,
                                  uint mode, ulong value, ulong site) {
    bool is_local = KERNLIT_SPACE(KERNLIT_FACTS(object)) == KERNLIT_LOCAL;
    kernlit_cell own = is_local ? kernlit->local_mark : kernlit->global_mark;
    own |= KERNLIT_NUMBER(site) + 1;
    uint doubts = kernlit->doubts;
    if (is_local && kernlit->trusts_phases) {
        uint use = mode & KERNLIT_ATOMIC  ? KERNLIT_ATOMIC
                   : mode & KERNLIT_WRITE ? KERNLIT_WRITE
                                          : KERNLIT_READ;
        if (!(kernlit->uses_told & use)) kernlit_tell_use(kernlit->state, kernlit->item, own, use);
        kernlit->uses_told |= use;
        if (use != KERNLIT_WRITE) return;
        doubts |= KERNLIT_IN_PHASE;
    }
    if (mode == KERNLIT_READ && kernlit_needs_no_mark(kernlit, object, offset, size, own)) return;
    kernlit_track(KERNLIT_TRACKER, KERNLIT_SHADOW(object), KERNLIT_FACTS(object), offset, size, own,
                  mode, doubts, value, site);
}

#endif

// Follows an atomic operation whose result is used. With an order or a fence, it may tell the
// work-item that another one has finished, which the marks cannot show.
KERNLIT_INLINE void kernlit_acquire(KERNLIT_CONTEXT, bool has_order) {
    if (has_order || kernlit->has_fences) kernlit->doubts |= KERNLIT_HAS_ACQUIRED;
}
