/*!
# The test counts on a product of `int` to wrap, but an optimiser folds it with the division.
[test]
global_size: 2
arg_in:  bytes buffer int[2] 1000 600000000
arg_out: words buffer int[2] 2000 126258176
!*/
kernel void nibbles(global const int *bytes, global int *words) {
    words[get_global_id(0)] = bytes[get_global_id(0)] * 8 / 4;
}
