/*!
# The items go round the loop with the barrier a different number of times.
[test]
global_size: 4
local_size: 4
arg_in:  n    uint 6
arg_in:  in   buffer uint[8] 1 2 3 4 5 6 7 8
arg_out: sums buffer uint[4] 6 8 3 4
!*/
kernel void column_sums(uint n, global const uint *in, global uint *sums) {
    uint total = 0;
    for (uint at = get_local_id(0); at < n; at += 4) {
        total += in[at];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    sums[get_local_id(0)] = total;
}
