// What a program with mutants needs: its switches, its marks, and the budget of its loops.

#if KERNLIT_HAS_MUTANTS

#define kernlit_is(number) (kernlit->chosen == (number))
#define kernlit_reach(mark) kernlit_set_mark(kernlit, mark)
#define kernlit_fill() (kernlit->fill)

KERNLIT_INLINE void kernlit_set_mark(KERNLIT_CONTEXT, uint mark) {
    if (kernlit->chosen == 0) kernlit->state[KERNLIT_MARKS + mark] = 1;
}

KERNLIT_INLINE bool kernlit_spend(KERNLIT_CONTEXT) {
    if (--kernlit->budget > 0) return true;
    kernlit->state[KERNLIT_RAN_OUT] = 1;
    return false;
}

#define KERNLIT_GOES_ON kernlit_spend(kernlit)

#else

// A refused read gives 0, so a loop that waits for another value would never end.
#define KERNLIT_GOES_ON (kernlit->refusals < KERNLIT_MOST_REFUSALS)

#endif
