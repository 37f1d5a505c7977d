/*!
# The tree of sums stops one step early.
[test]
global_size: 16
local_size: 8
arg_in:  in   buffer uint[16] random range 1 100
arg_out: sums buffer uint[2] expr sum(k, 0, 8, in[8 * i + k])
!*/
kernel void group_sums(global const uint *in, global uint *sums) {
    local uint part[8];
    uint me = get_local_id(0);
    part[me] = in[get_global_id(0)];
    for (uint reach = 4; reach > 1; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach)
            part[me] += part[me + reach];
    }
    if (me == 0)
        sums[get_group_id(0)] = part[0];
}
