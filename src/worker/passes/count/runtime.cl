// What goes before a program that counts. It must build as every version from 1.1 on.

// A counter is a low word and a high word. Whoever makes the low one wrap adds the carry.
// A copy of this at each counter would make the build many times as long.
__attribute__((noinline)) void kernlit_add(__global uint *state, uint counter, ulong amount) {
    uint group = get_group_id(0) + 5 * get_group_id(1) + 23 * get_group_id(2);
    __global uint *low = state + group % KERNLIT_ROWS * KERNLIT_ROW_WORDS + 2 * counter;
    if (amount == 0)
        return;
    uint high = (amount + atomic_add(low, (uint)amount)) >> 32;
    if (high != 0)
        atomic_add(low + 1, high);
}
