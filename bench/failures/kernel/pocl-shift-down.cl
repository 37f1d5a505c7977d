/*!
# Items read a slot that a neighbour writes, which works only if they run in step.
[test]
global_size: 4
local_size: 4
arg_in:  in  buffer int[4] 10 20 30 40
arg_out: out buffer int[4] 20 30 40 10
!*/
kernel void shift_down(global const int *in, global int *out) {
    volatile local int slot[4];
    int me = get_local_id(0);
    slot[me] = in[me];
    out[me] = slot[(me + 1) % 4];
}
