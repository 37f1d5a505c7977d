/*!
# A `float4` is read at an address that is aligned only for a `float`.
[test]
global_size: 2
arg_in:  skip uint 1
arg_in:  in   buffer float[12] expr i
arg_out: out  buffer float4[2] expr 2 * (i + 1)
!*/
kernel void double_from(uint skip, global const float *in, global float4 *out) {
    global const float4 *rows = (global const float4 *)(in + skip);
    out[get_global_id(0)] = 2 * rows[get_global_id(0)];
}
