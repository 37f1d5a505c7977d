/*!
# NVIDIA's saturating conversion turns NaN into the least `long`. It must give 0.
[test]
global_size: 3
arg_in:  seconds buffer float[3] 2.5 nan 1e30
arg_out: ticks   buffer long[3] 2560 0 9223372036854775807
!*/
kernel void to_ticks(global const float *seconds, global long *ticks) {
    ticks[get_global_id(0)] = convert_long_sat(1024 * seconds[get_global_id(0)]);
}
