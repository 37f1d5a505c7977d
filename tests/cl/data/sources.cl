/*!
# Each way to say what a buffer holds.

[config]
kernel_name: copy

[test]
name: random
global_size: 1000
arg_in:  from buffer uchar[global] random seed 7 range 10 20
arg_out: to   buffer uchar[global] expr from[i]
arg_out: from buffer uchar[global] unchanged

[test]
name: text and hex
global_size: 5
arg_in:  from buffer uchar[5] text "#1\n"
arg_out: to   buffer uchar[5] hex 23310a0000

[test]
name: a NumPy file
global_size: 24
arg_in:  from buffer float2[3] file squares.npy
arg_out: to   buffer float[6]  0 1 4 9 16 25

[test]
name: values that do not matter
global_size: 2
arg_in:  from buffer uchar[2] 7 8
arg_out: to   buffer uchar[4] 7 8 _ _

[test]
name: any order
kernel_name: keep_odd
global_size: 6
arg_in:  count buffer uint[1] 0
arg_out: count buffer uint[1] 3
arg_out: kept  buffer uint[3] 5 1 3 unordered
!*/
kernel void copy(global const uchar *from, global uchar *to) { to[get_global_id(0)] = from[get_global_id(0)]; }

kernel void keep_odd(global uint *count, global uint *kept) {
    if (get_global_id(0) % 2 == 1) kept[atomic_inc(count)] = get_global_id(0);
}
