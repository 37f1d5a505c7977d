/*!
# The kernel has pi to four digits, which is slightly wrong but far more than rounding.
[test]
global_size: 8
arg_in:  radius buffer float[8] random range 1 9
arg_out: area   buffer float[8] expr pi * radius[i] * radius[i] tolerance 1e-6 rel
!*/
kernel void disc(global const float *radius, global float *area) {
    float r = radius[get_global_id(0)];
    area[get_global_id(0)] = 3.141f * r * r;
}
