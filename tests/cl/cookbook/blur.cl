/*!
[config]
need_image_support: true

[test]
name: a 3x3 box blur repeats the edge
global_size: 24 16
local_size: NULL
let: x = clamp(pixel_x + dx, 0, 23)
let: y = clamp(pixel_y + dy, 0, 15)
arg_in:  in  image rgba8 24x16 random
arg_out: out image like in expr round(sum(dy, -1, 2, sum(dx, -1, 2, in[x, y, channel])) / 9.0) tolerance 1
!*/
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void blur(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) sum += read_imagef(in, nearest, at + (int2)(dx, dy));
    write_imagef(out, at, sum / 9);
}
