/*!
# The test expects a rounded product, but a compiler may fuse it with the sum.
[test]
global_size: 32
arg_in:  x buffer float[32] random range 1 2
arg_out: y buffer float[32] expr (float)(x[i] * 1.7f) + 0.3f
!*/
kernel void line(global const float *x, global float *y) {
    y[get_global_id(0)] = x[get_global_id(0)] * 1.7f + 0.3f;
}
