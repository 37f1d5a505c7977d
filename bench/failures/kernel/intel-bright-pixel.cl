/*!
# A float above 255 is cast to `uchar`. The test counts on it to wrap, as it does on some.
[test]
global_size: 4
arg_in:  hue  buffer float[4] 0.25 0.5 1.25 1.5
arg_out: same buffer int[4] 1 1 1 1
!*/
kernel void check_hues(global const float *hue, global int *same) {
    float turns = hue[get_global_id(0)];
    uchar coded = (uchar)(turns * 256);
    same[get_global_id(0)] = (float)coded == (turns - floor(turns)) * 256;
}
