/*!
# Close products are subtracted, so fusing one of them moves the result by many ulps.
[test]
global_size: 16
arg_in:  a    buffer float2[16] random range 10 10.1
arg_in:  b    buffer float2[16] random range 10 10.1
let: ahead = (float)(a[i].x * b[i].y)
let: back = (float)(a[i].y * b[i].x)
arg_out: area buffer float[16] expr ahead - back tolerance 4 ulp
!*/
kernel void spanned(global const float2 *a, global const float2 *b, global float *area) {
    float2 p = a[get_global_id(0)], q = b[get_global_id(0)];
    area[get_global_id(0)] = p.x * q.y - p.y * q.x;
}
