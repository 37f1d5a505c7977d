/*!
[test]
name: each group sums its values
local_size: sweep
global_size: (3 * local)
arg_in:  values  buffer uint[global] random range 1 1000
arg_in:  scratch local  uint[local]
arg_out: sums    buffer uint[groups] expr sum(k, 0, local, values[i * local + k])
!*/
kernel void reduce(global const uint *values, local uint *scratch, global uint *sums) {
    uint id = get_local_id(0);
    scratch[id] = values[get_global_id(0)];
    for (uint live = get_local_size(0); live > 1;) {
        uint kept = (live + 1) / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < live / 2) scratch[id] += scratch[id + kept];
        live = kept;
    }
    if (id == 0) sums[get_group_id(0)] = scratch[0];
}
