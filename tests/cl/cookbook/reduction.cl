/*!
[config]
arg_in:  n       uint (length)
arg_in:  values  buffer uint[length] random range 1 1000
arg_in:  scratch local  uint[local]
arg_out: sums    buffer uint[groups] expr sum(k, i * local, min((i + 1) * local, length), values[k])

[test]
name: each group sums its values
local_size: sweep
let: length = 3 * local
global_size: (length)

[test]
name: any number of values
local_size: 64
vary: length = 1 to 100000
global_size: (round_up(length, local))
!*/
kernel void reduce(uint n, global const uint *values, local uint *scratch, global uint *sums) {
    uint id = get_local_id(0), at = get_global_id(0), group = get_group_id(0);
    scratch[id] = at < n ? values[at] : 0;
    for (uint live = get_local_size(0); live > 1;) {
        uint kept = (live + 1) / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < live / 2) scratch[id] += scratch[id + kept];
        live = kept;
    }
    if (id == 0) sums[group] = scratch[0];
}
