/*!
# The test asks for the nearest float, where OpenCL allows `exp` 3 ulps.
[test]
global_size: 64
arg_in:  x buffer float[64] random range -8 8
arg_out: y buffer float[64] expr exp(x[i]) tolerance 0.5 spec_ulp
!*/
kernel void growth(global const float *x, global float *y) {
    y[get_global_id(0)] = exp(x[get_global_id(0)]);
}
