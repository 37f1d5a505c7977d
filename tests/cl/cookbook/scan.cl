/*!
[test]
name: an inclusive scan in three passes
global_size: 240
local_size: sweep 1 5 16 60
buffer: data   uint[global] random range 1 100
buffer: result uint[global]
buffer: totals uint[groups]

[launch]
kernel_name: scan_groups
arg_in:  in      @data
arg_in:  out     @result
arg_in:  scratch local uint[local]
arg_out: totals  @totals expr sum(k, 0, local, in[i * local + k])

[launch]
kernel_name: scan_totals
arg_in:  totals  @totals

[launch]
kernel_name: add_totals
arg_in:  in      @data
arg_in:  totals  @totals
arg_out: out     @result expr sum(k, 0, i + 1, in[k])
!*/
kernel void scan_groups(global const uint *in, global uint *out, local uint *scratch, global uint *totals) {
    uint id = get_local_id(0), size = get_local_size(0);
    scratch[id] = in[get_global_id(0)];
    for (uint reach = 1; reach < size; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = id >= reach ? scratch[id - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[id] += before;
    }
    out[get_global_id(0)] = scratch[id] - in[get_global_id(0)];
    if (id == size - 1) totals[get_group_id(0)] = scratch[id];
}

// There are few totals, so one item scans them.
kernel void scan_totals(global uint *totals) {
    if (get_global_id(0) != 0) return;
    for (uint k = 1; k < get_num_groups(0); k++) totals[k] += totals[k - 1];
}

kernel void add_totals(global const uint *in, global const uint *totals, global uint *out) {
    uint group = get_group_id(0);
    out[get_global_id(0)] += in[get_global_id(0)] + (group > 0 ? totals[group - 1] : 0);
}
