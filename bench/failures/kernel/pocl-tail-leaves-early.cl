/*!
# The items beyond the data return before a barrier that the others wait at.
[test]
global_size: 8
local_size: 8
arg_in:  n   uint 5
arg_in:  in  buffer int[8] 1 2 3 4 5 6 7 8
arg_in:  out buffer int[8] repeat 0
arg_out: out buffer int[8] 5 4 3 2 1 0 0 0
!*/
kernel void reverse(uint n, global const int *in, global int *out) {
    local int held[8];
    uint me = get_local_id(0);
    if (me >= n)
        return;
    held[me] = in[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = held[(n - 1 - me) % 8];
}
