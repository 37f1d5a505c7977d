/*!
[config]
need_image_support: true

[test]
name: mirror a 2D image
kernel_name: mirror
global_size: 2 1
arg_in:  in  image uchar4 10 20 30 255  40 50 60 255 \
    image_type 2d image_width 2 image_height 1 image_channel_order RGBA image_channel_data_type UNORM_INT8
arg_in:  how sampler normalized_coords false addressing_mode CLAMP_TO_EDGE filter_mode NEAREST
arg_out: out image uchar4 40 50 60 255  10 20 30 255 \
    image_type 2d image_width 2 image_height 1 image_channel_order RGBA image_channel_data_type UNORM_INT8

[test]
name: the last pixel of the other kinds
kernel_name: last_pixels
arg_in:  line   image uint4 expr i image_type 1d image_width 3 \
    image_channel_order RGBA image_channel_data_type UNSIGNED_INT32
arg_in:  volume image uint4 expr i image_type 3d image_width 3 image_height 2 image_depth 2 \
    image_channel_order RGBA image_channel_data_type UNSIGNED_INT32
arg_in:  lines  image uint4 expr i image_type 1d_array image_width 3 image_array_size 2 \
    image_channel_order RGBA image_channel_data_type UNSIGNED_INT32
arg_in:  planes image uint4 expr i image_type 2d_array image_width 3 image_height 2 image_array_size 3 \
    image_channel_order RGBA image_channel_data_type UNSIGNED_INT32
arg_out: red    buffer uint[4] 8 44 20 68
!*/
kernel void mirror(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, how, (int2)(get_image_width(in) - 1 - at.x, at.y)));
}

kernel void last_pixels(read_only image1d_t line, read_only image3d_t volume, read_only image1d_array_t lines,
                        read_only image2d_array_t planes, global uint *red) {
    red[0] = read_imageui(line, 2).x;
    red[1] = read_imageui(volume, (int4)(2, 1, 1, 0)).x;
    red[2] = read_imageui(lines, (int2)(2, 1)).x;
    red[3] = read_imageui(planes, (int4)(2, 1, 2, 0)).x;
}
