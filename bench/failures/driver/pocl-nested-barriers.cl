/*!
# PoCL 3.1's compiler fails an assertion on untaken returns in nested loops with barriers.
[test]
global_size: 4
local_size: 4
arg_in:  levels uint 2
arg_in:  passes uint 1
arg_in:  width  uint 4
arg_in:  edge   buffer uint[4] repeat 5
arg_out: edge   buffer uint[4] 7 7 5 5
!*/
kernel void relax(uint levels, uint passes, uint width, global uint *edge) {
    uint me = get_local_id(0);
    for (uint level = 0; level < levels; level++) {
        for (uint pass = 0; pass < passes; pass++) {
            if (me > width)
                return;
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (me < 2) {
            edge[me]++;
            if (me >= width)
                return;
        }
    }
}
