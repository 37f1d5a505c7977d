/*!
# Intel's optimiser takes a wrong step between items for a sum of the two ids.
[test]
global_size: 64
local_size: 32
arg_out: end buffer uint[64] expr (uint)(i * 12 - (i % 32 + 1))
!*/
kernel void row_ends(global uint *end) {
    uint row = get_global_id(0), lane = get_local_id(0);
    end[row] = row * 12 - (lane + 1);
}
