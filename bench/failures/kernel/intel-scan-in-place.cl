/*!
# Each step of the scan lacks a barrier between its reads and its writes.
[test]
global_size: 8
local_size: 8
arg_in:  counts buffer uint[8] random range 1 50
arg_out: ends   buffer uint[8] expr sum(k, 0, i + 1, counts[k])
!*/
kernel void running_total(global const uint *counts, global uint *ends) {
    local uint part[8];
    uint me = get_local_id(0);
    part[me] = counts[me];
    for (uint reach = 1; reach < 8; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me >= reach)
            part[me] += part[me - reach];
    }
    ends[me] = part[me];
}
