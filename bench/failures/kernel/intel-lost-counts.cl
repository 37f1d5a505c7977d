/*!
# The bins are raised without atomics, which works only if the items run one by one.
[test]
global_size: 32
local_size: 32
arg_in:  values buffer uchar[32] random
arg_in:  bins   buffer uint[4] repeat 0
arg_out: bins   buffer uint[4] expr sum(k, 0, 32, values[k] / 64 == i)
!*/
kernel void count_quarters(global const uchar *values, global uint *bins) {
    bins[values[get_global_id(0)] / 64]++;
}
