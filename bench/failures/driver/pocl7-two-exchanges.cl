/*!
# PoCL 7.1 moves a read of local memory past the barrier that orders it before a write.
[test]
global_size: 4
local_size: 4
arg_in:  in  buffer uint[4] 1 10 100 1000
arg_out: out buffer uint[4] repeat 1111
!*/
kernel void butterfly(global const uint *in, global uint *out) {
    local uint slot[4];
    uint me = get_local_id(0), total = in[me];
    slot[me] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    total += slot[me ^ 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    slot[me] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = total + slot[me ^ 2];
}
