/*!
# The kernel takes the width for the height.
[test]
global_size: 3 2
arg_in:  in  buffer int[6] 1 2 3 4 5 6
arg_in:  out buffer int[9] repeat 0
arg_out: out buffer int[9] 1 4 2 5 3 6 0 0 0
!*/
kernel void transpose(global const int *in, global int *out) {
    size_t x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    out[x * width + y] = in[y * width + x];
}
