// Barriers that every work-item of a group reaches, whether it is active or not.
//
// Items tell one another things through words of their group. Each meeting has a number, which an
// item writes before the barrier and all read after it. The next meeting uses other words, so
// nothing has to be cleared.

#define KERNLIT_SOME_ARE_ACTIVE 0
#define KERNLIT_SOME_ARE_IDLE 2
#define KERNLIT_AN_IDLE_ITEM 4
#define KERNLIT_ACQUIRED_SINCE 6
#define KERNLIT_LOCAL_USE 7

#ifdef CLK_IMAGE_MEM_FENCE
#define KERNLIT_IMAGE_FENCE CLK_IMAGE_MEM_FENCE
#else
#define KERNLIT_IMAGE_FENCE 0
#endif

// The last two arguments of a barrier: how many values all items must agree on, and those values.
#define KERNLIT_NO_ARGUMENTS 0, (ulong4)(0)

typedef volatile __global uint *kernlit_words;

KERNLIT_INLINE kernlit_words kernlit_words_of_group(KERNLIT_STATE, ulong item) {
    ulong group = item >> kernlit_state[KERNLIT_LOCAL_BITS];
    ulong first = kernlit_state[KERNLIT_GROUPS] + group * KERNLIT_GROUP_WORDS;
    return (kernlit_words)(kernlit_state + first);
}

// Whether any item of the group is active.
KERNLIT_INLINE bool kernlit_any(KERNLIT_CONTEXT) {
    uint meeting = ++kernlit->meetings;
    kernlit_words words = kernlit_words_of_group(kernlit->state, kernlit->item) + meeting % 2;
    if (KERNLIT_ACTIVE) words[KERNLIT_SOME_ARE_ACTIVE] = meeting;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return words[KERNLIT_SOME_ARE_ACTIVE] == meeting;
}

KERNLIT_INLINE void kernlit_go_blind(KERNLIT_CONTEXT, ulong site) {
    if (kernlit->doubts & KERNLIT_IS_BLIND) return;
    kernlit->doubts |= KERNLIT_IS_BLIND;
    kernlit_log(kernlit->state, 0, site, KERNLIT_TOO_MANY_BARRIERS, 0, 0, 0, 0, 0);
}

// A mark counts barriers upwards and events downwards. Once they meet, races can no longer be told.
KERNLIT_INLINE void kernlit_check_room(KERNLIT_CONTEXT, ulong site) {
    ulong used = (ulong)max(kernlit->local_barriers, kernlit->global_barriers) + kernlit->events;
    if (used + KERNLIT_HAS_COPIES > kernlit->state[KERNLIT_MOST_BARRIERS]) {
        kernlit_go_blind(kernlit, site);
    }
}

// Notes a fence for images, and gives the fences with one for global memory in its place.
KERNLIT_INLINE uint kernlit_fence(KERNLIT_CONTEXT, uint fences) {
    if (!(fences & KERNLIT_IMAGE_FENCE)) return fences;
    kernlit->image_fences += KERNLIT_ACTIVE;
    return fences | CLK_GLOBAL_MEM_FENCE;
}

// A barrier whose scope does not hold the other items orders only their local memory.
KERNLIT_INLINE uint kernlit_scoped(KERNLIT_CONTEXT, uint fences, bool is_too_narrow) {
    return is_too_narrow ? kernlit_fence(kernlit, fences) & CLK_LOCAL_MEM_FENCE : fences;
}

KERNLIT_INLINE void kernlit_compare(KERNLIT_CONTEXT, uint index, ulong own, ulong other,
                                    ulong site) {
    if (!KERNLIT_ACTIVE || own == other) return;
    kernlit_log(kernlit->state, kernlit->item, site, KERNLIT_DIFFERENT, index, own, other, 0, 0);
}

// Stands for a barrier of the source. `fences` decide what counts as ordered by it.
KERNLIT_INLINE void kernlit_barrier(KERNLIT_CONTEXT, uint fences, ulong site, uint count,
                                    ulong4 values) {
    uint meeting = ++kernlit->meetings;
    kernlit_words group = kernlit_words_of_group(kernlit->state, kernlit->item);
    kernlit_words words = group + meeting % 2;
    volatile __global ulong *agreed =
        (volatile __global ulong *)group + KERNLIT_AGREED_AT + 4 * (meeting % 2);
    if (!KERNLIT_CHECKS_BARRIERS) count = 0;
    if (KERNLIT_CHECKS_BARRIERS && !KERNLIT_ACTIVE) {
        words[KERNLIT_SOME_ARE_IDLE] = meeting;
        words[KERNLIT_AN_IDLE_ITEM] = kernlit->item;
    }
    if (count > 0 && KERNLIT_ACTIVE) {
        agreed[0] = values.x;
        if (count > 1) agreed[1] = values.y;
        if (count > 2) agreed[2] = values.z;
        if (count > 3) agreed[3] = values.w;
    }
    if (KERNLIT_CHECKS_RACES && KERNLIT_USES_ATOMICS && (kernlit->doubts & KERNLIT_HAS_ACQUIRED)) {
        atomic_cmpxchg(group + KERNLIT_ACQUIRED_SINCE, 0, meeting);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (KERNLIT_CHECKS_BARRIERS && KERNLIT_ACTIVE && words[KERNLIT_SOME_ARE_IDLE] == meeting) {
        kernlit_log(kernlit->state, kernlit->item, site, KERNLIT_DIVERGENT,
                    words[KERNLIT_AN_IDLE_ITEM], 0, 0, 0, 0);
    }
    if (count > 0) kernlit_compare(kernlit, 0, values.x, agreed[0], site);
    if (count > 1) kernlit_compare(kernlit, 1, values.y, agreed[1], site);
    if (count > 2) kernlit_compare(kernlit, 2, values.z, agreed[2], site);
    if (count > 3) kernlit_compare(kernlit, 3, values.w, agreed[3], site);
#if KERNLIT_CHECKS_RACES
    if (KERNLIT_USES_ATOMICS && group[KERNLIT_ACQUIRED_SINCE] - 1 < meeting) {
        kernlit->doubts |= KERNLIT_HAS_ACQUIRED;
    }
    fences = kernlit_fence(kernlit, fences);
    // All items count, so that they agree again after a barrier that only some of them reached.
    kernlit->local_barriers += (fences & CLK_LOCAL_MEM_FENCE) != 0;
    kernlit->global_barriers += (fences & CLK_GLOBAL_MEM_FENCE) != 0;
    if (KERNLIT_ACTIVE && (fences & CLK_LOCAL_MEM_FENCE)) {
        kernlit->local_mark = kernlit_mark(kernlit, kernlit->local_barriers);
        kernlit->uses_told = 0;
    }
    if (KERNLIT_ACTIVE && (fences & CLK_GLOBAL_MEM_FENCE)) {
        kernlit->global_mark = kernlit_mark(kernlit, kernlit->global_barriers);
    }
    kernlit_check_room(kernlit, site);
#endif
}

// The id that a broadcast is given, or 0 if there are not so many items.
KERNLIT_CHECK ulong kernlit_member(KERNLIT_CONTEXT, ulong id, ulong count, ulong site) {
    if (id < count) return id;
    if (KERNLIT_CHECKS_BARRIERS && KERNLIT_ACTIVE) {
        kernlit_log(kernlit->state, kernlit->item, site, KERNLIT_NO_SUCH_ITEM, id, count, 0, 0, 0);
    }
    return 0;
}
