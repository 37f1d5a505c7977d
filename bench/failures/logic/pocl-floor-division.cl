/*!
# The test expects a division to round down, but it rounds towards zero.
[test]
global_size: 4
arg_in:  x    buffer int[4] 9 -9 16 -1
arg_out: tile buffer int[4] 2 -3 4 -1
!*/
kernel void tile_of(global const int *x, global int *tile) {
    tile[get_global_id(0)] = x[get_global_id(0)] / 4;
}
