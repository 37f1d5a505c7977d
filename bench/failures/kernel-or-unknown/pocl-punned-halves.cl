/*!
# A `uint` is changed through a pointer to `ushort`, which the optimiser need not notice.
[test]
arg_in:  which uint 1
arg_in:  word  buffer uint[1] 0x11112222
arg_out: word  buffer uint[1] 0x00002223
arg_out: after buffer uint[1] 0x00002223
!*/
void clear_half(global void *memory, uint which) {
    global ushort *halves = memory;
    halves[which] = 0;
}

kernel void count_and_clear(uint which, global uint *word, global uint *after) {
    *word += 1;
    clear_half(word, which);
    *after = *word;
}
