/*!
[config]
arg_in: n uint (length)
global_size: (round_up(length, local))

[test]
name: an inclusive scan in three passes
let: length = 240
local_size: sweep 1 5 16 60
buffer: data   uint[length] random range 1 100
buffer: result uint[length]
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

[test]
name: any number of values
vary: length = 1 to 50000
local_size: 128
buffer: data   uint[length] random range 1 100
buffer: result uint[length]
buffer: totals uint[groups]
arg_in: in      @data
arg_in: out     @result
arg_in: totals  @totals
arg_in: scratch local uint[local]
check: all_of(k, 0, length, final(out)[k] == (k > 0 ? final(out)[k - 1] : 0) + in[k])

[launch]
kernel_name: scan_groups
[launch]
kernel_name: scan_totals
[launch]
kernel_name: add_totals
!*/
kernel void scan_groups(uint n, global const uint *in, global uint *out, local uint *scratch, global uint *totals) {
    uint id = get_local_id(0), size = get_local_size(0), at = get_global_id(0);
    uint own = at < n ? in[at] : 0;
    scratch[id] = own;
    for (uint reach = 1; reach < size; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = id >= reach ? scratch[id - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[id] += before;
    }
    if (at < n) out[at] = scratch[id] - own;
    if (id == size - 1) totals[get_group_id(0)] = scratch[id];
}

// There are few totals, so one item scans them.
kernel void scan_totals(global uint *totals) {
    if (get_global_id(0) != 0) return;
    for (uint k = 1; k < get_num_groups(0); k++) totals[k] += totals[k - 1];
}

kernel void add_totals(uint n, global const uint *in, global const uint *totals, global uint *out) {
    uint group = get_group_id(0), at = get_global_id(0);
    if (at >= n) return;
    out[at] += in[at] + (group > 0 ? totals[group - 1] : 0);
}
