/*!
# PoCL 3.1 makes an endless loop of returns that no item takes, in a loop with barriers.
[test]
timeout: 8s
global_size: 4
local_size: 4
arg_in:  sweeps uint 2
arg_in:  steps  uint 1
arg_in:  width  uint 4
arg_in:  visits buffer uint[4] repeat 0
arg_out: visits buffer uint[4] 3 3 3 1
!*/
kernel void visit(uint sweeps, uint steps, uint width, global uint *visits) {
    uint me = get_local_id(0);
    if (sweeps > 1) {
        for (uint sweep = 0; sweep < sweeps; sweep++) {
            if (me < 3) {
                if (me >= width)
                    return;
                for (uint k = 0; k < steps; k++)
                    visits[me]++;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me >= width)
                return;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    visits[me]++;
}
