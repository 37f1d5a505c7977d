/*!
[test]
name: sixteen bins of bytes
local_size: sweep 4 16 100
global_size: 2000
arg_in:  bytes buffer uchar[global] random
arg_in:  bins  buffer uint[16] repeat 0
arg_out: bins  buffer uint[16] expr sum(k, 0, global, bytes[k] / 16 == i)
!*/
kernel void histogram(global const uchar *bytes, global uint *bins) {
    local uint own[16];
    uint id = get_local_id(0), size = get_local_size(0);
    for (uint bin = id; bin < 16; bin += size) own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&own[bytes[get_global_id(0)] >> 4]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = id; bin < 16; bin += size) atomic_add(&bins[bin], own[bin]);
}
