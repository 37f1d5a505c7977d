/*!
[config]
need_image_support: true

[test]
name: a 3x3 box blur repeats the edge
global_size: 24 16
local_size: NULL
arg_in:  in  image uchar4 random \
    image_type 2d image_width 24 image_height 16 image_channel_order RGBA image_channel_data_type UNORM_INT8
arg_out: out image uchar4 expr sum(dy, -1, 2, sum(dx, -1, 2, \
        in[4 * (24 * min(max(i / 96 + dy, 0), 15) + min(max(i / 4 % 24 + dx, 0), 23)) + i % 4])) / 9.0 + 0.5 \
    image_type 2d image_width 24 image_height 16 image_channel_order RGBA image_channel_data_type UNORM_INT8 \
    tolerance 1
!*/
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void blur(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) sum += read_imagef(in, nearest, at + (int2)(dx, dy));
    write_imagef(out, at, sum / 9);
}
