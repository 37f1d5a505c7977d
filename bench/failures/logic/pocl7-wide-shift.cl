/*!
# The mask for 32 bits is 0, because OpenCL takes the count of a shift modulo 32.
[test]
global_size: 3
arg_in:  width buffer uint[3] 4 31 32
arg_out: mask  buffer uint[3] 0xf 0x7fffffff 0xffffffff
!*/
kernel void low_bits(global const uint *width, global uint *mask) {
    mask[get_global_id(0)] = (1u << width[get_global_id(0)]) - 1;
}
