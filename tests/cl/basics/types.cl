/*!
# Scalars, vectors, half, and the ways to write a number.

[test]
name: integers
kernel_name: widen
arg_in:  small char -128
arg_in:  large ulong 0xffffffffffffffff
arg_in:  mode  ushort 0755                    # octal, as in C
arg_out: out   buffer long[3] -128 -1 493

[test]
name: a 3-vector takes three values and four slots
kernel_name: turn
global_size: 2
arg_in:  points buffer float3[2] 1 2 3  .5 0x1p-2 1e3
arg_out: points buffer float3[2] 2 3 1  0.25 1000 0.5

[test]
name: a wide vector by value
kernel_name: reverse
arg_in:  lanes uchar8 1 2 3 4 5 6 7 8
arg_out: out   buffer uchar8[1] 8 7 6 5 4 3 2 1

[test]
name: half rounds to nearest even
kernel_name: narrow
global_size: 3
arg_in:  in  buffer float[3] 0.1 2049 -inf
arg_out: out buffer half[3]  0.1 2048 -inf

[test]
name: the bytes of a word
kernel_name: increment
arg_in:  word buffer uchar[4] 255 0 0 0       # one buffer may be seen as two types
arg_out: word buffer uint[1]  256
!*/
kernel void widen(char small, ulong large, ushort mode, global long *out) {
    out[0] = small;
    out[1] = as_long(large);
    out[2] = mode;
}

kernel void turn(global float3 *points) { points[get_global_id(0)] = points[get_global_id(0)].yzx; }

kernel void reverse(uchar8 lanes, global uchar8 *out) { *out = lanes.s76543210; }

kernel void narrow(global const float *in, global half *out) {
    vstore_half_rte(in[get_global_id(0)], get_global_id(0), out);
}

kernel void increment(global uint *word) { *word += 1; }
