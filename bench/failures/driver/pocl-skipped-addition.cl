/*!
# PoCL 3.1 gets an item's sum wrong if a return that none takes stands before the barrier.
[test]
global_size: 4
local_size: 4
arg_in:  passes uint 1
arg_in:  last   uint 9
arg_in:  stock  buffer uint[4] 10 20 30 40
arg_out: stock  buffer uint[4] 10 21 30 40
!*/
kernel void top_up(uint passes, uint last, global uint *stock) {
    uint me = get_local_id(0), amount = stock[me];
    for (uint pass = 0; pass < passes; pass++) {
        if (me < 2) {
            if (me > last)
                return;
            amount += me;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    stock[me] = amount;
}
