// What a program with mutants needs: its switches, its marks, and the budget of its loops.
//
// A work-item makes its first rounds for free. After that it draws them in *chunks* from the budget
// of the launch. Once one item is refused, all others leave their loops too.

#if KERNLIT_HAS_MUTANTS

#define kernlit_is(number) (kernlit->chosen == (number))
#define kernlit_reach(mark) kernlit_set_mark(kernlit, mark)
#define KERNLIT_GOES_ON kernlit_spend(kernlit)

KERNLIT_INLINE void kernlit_set_mark(KERNLIT_CONTEXT, uint mark) {
    if (kernlit->chosen == 0) kernlit->state[KERNLIT_MARKS + mark] = 1;
}

// Gives the rounds of a work-item's chunk with this number, or 0.
KERNLIT_APART int kernlit_draw(KERNLIT_STATE, uint chunk) {
    volatile __global ulong *words = kernlit_state;
    if (words[KERNLIT_RAN_OUT] || chunk > words[KERNLIT_ITEM_BUDGET] ||
        atomic_inc((volatile __global uint *)(words + KERNLIT_LAUNCH_SPENT)) >=
            words[KERNLIT_LAUNCH_BUDGET]) {
        words[KERNLIT_RAN_OUT] = 1;
        return 0;
    }
    atomic_max((volatile __global uint *)(words + KERNLIT_ITEM_SPENT), chunk);
    return KERNLIT_CHUNK_ROUNDS;
}

KERNLIT_INLINE bool kernlit_spend(KERNLIT_CONTEXT) {
    if (--kernlit->rounds <= 0) kernlit->rounds = kernlit_draw(kernlit->state, ++kernlit->chunks);
    return kernlit->rounds > 0;
}

#else

// A refused read gives 0, so a loop that waits for another value would never end.
#define KERNLIT_GOES_ON (kernlit->refusals < KERNLIT_MOST_REFUSALS)

#endif
