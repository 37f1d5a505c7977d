/*!
# Intel's `normalize` gives NaN for a vector of zeros, which it must return as it is.
[test]
global_size: 16
local_size: 16
arg_in:  speed   buffer float2[16] repeat 3 4 0 0
arg_out: heading buffer float2[16] repeat 0.6 0.8 0 0 tolerance 1e-5
!*/
kernel void headings(global const float2 *speed, global float2 *heading) {
    heading[get_global_id(0)] = normalize(speed[get_global_id(0)]);
}
