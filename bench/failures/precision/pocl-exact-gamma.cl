/*!
# The test allows no error, where OpenCL allows `pow` 16 ulps.
[test]
global_size: 64
local_size: 32
arg_in:  light buffer float[64] random range 0.01 1
arg_out: coded buffer float[64] expr pow(light[i], 0.45f)
!*/
kernel void encode(global const float *light, global float *coded) {
    coded[get_global_id(0)] = pow(light[get_global_id(0)], 0.45f);
}
