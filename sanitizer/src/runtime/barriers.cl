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

// A mark counts barriers upwards and waits downwards. Once they meet, races can no longer be told.
KERNLIT_INLINE void kernlit_check_room(KERNLIT_CONTEXT, uint site) {
    ulong used = (ulong)max(kernlit->local_barriers, kernlit->global_barriers) + kernlit->waits;
    bool is_full = used + KERNLIT_HAS_COPIES > kernlit->state[KERNLIT_MOST_BARRIERS];
    if (is_full && !(kernlit->doubts & KERNLIT_IS_BLIND)) {
        kernlit->doubts |= KERNLIT_IS_BLIND;
        kernlit_log(kernlit->state, 0, site, KERNLIT_TOO_MANY_BARRIERS, 0, 0, 0, 0, 0);
    }
}

// Stands for a barrier of the source. `fences` decide what counts as ordered by it.
KERNLIT_INLINE void kernlit_barrier(KERNLIT_CONTEXT, uint fences, uint site) {
    uint meeting = ++kernlit->meetings;
    kernlit_words group = kernlit_words_of_group(kernlit->state, kernlit->item);
    kernlit_words words = group + meeting % 2;
    if (KERNLIT_CHECKS_BARRIERS && !KERNLIT_ACTIVE) {
        words[KERNLIT_SOME_ARE_IDLE] = meeting;
        words[KERNLIT_AN_IDLE_ITEM] = kernlit->item;
    }
    if (KERNLIT_CHECKS_RACES && KERNLIT_USES_ATOMICS && (kernlit->doubts & KERNLIT_HAS_ACQUIRED)) {
        atomic_cmpxchg(group + KERNLIT_ACQUIRED_SINCE, 0, meeting);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (KERNLIT_CHECKS_BARRIERS && KERNLIT_ACTIVE && words[KERNLIT_SOME_ARE_IDLE] == meeting) {
        kernlit_log(kernlit->state, kernlit->item, site, KERNLIT_DIVERGENT,
                    words[KERNLIT_AN_IDLE_ITEM], 0, 0, 0, 0);
    }
#if KERNLIT_CHECKS_RACES
    if (KERNLIT_USES_ATOMICS && group[KERNLIT_ACQUIRED_SINCE] - 1 < meeting) {
        kernlit->doubts |= KERNLIT_HAS_ACQUIRED;
    }
#ifdef CLK_IMAGE_MEM_FENCE
    if (fences & CLK_IMAGE_MEM_FENCE) fences |= CLK_GLOBAL_MEM_FENCE;
#endif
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

// Stands for `wait_group_events`. It ends all copies of the group, and orders nothing else.
KERNLIT_INLINE void kernlit_wait(KERNLIT_CONTEXT, uint site) {
    kernlit->waits += KERNLIT_ACTIVE;
    kernlit_barrier(kernlit, 0, site);
}
