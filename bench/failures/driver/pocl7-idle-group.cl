/*!
# PoCL 7.1 runs one item too many when a whole group returns before a loop with a barrier.
[test]
global_size: 4
local_size: 4
arg_in:  active uint 0
arg_in:  turns  uint 2
arg_out: state  buffer int[4] -1 -2 -3 -4
!*/
kernel void settle(uint active, uint turns, global int *state) {
    int me = get_local_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_group_id(0) >= active) {
        state[get_global_id(0)] = -1 - me;
        return;
    }
    for (uint turn = 0; turn < turns; turn++)
        barrier(CLK_GLOBAL_MEM_FENCE);
    state[get_global_id(0)] = turns;
}
