// What goes before a program that counts. It must build as every version from 1.1 on.

// A counter is a low word and a high word.
void kernlit_count(__global uint *state, uint counter) {
    uint group = get_group_id(0) + 5 * get_group_id(1) + 23 * get_group_id(2);
    __global uint *low = state + group % KERNLIT_ROWS * KERNLIT_ROW_WORDS + 2 * counter;
    if (atomic_inc(low) == UINT_MAX)
        atomic_inc(low + 1);
}
