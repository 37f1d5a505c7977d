/*!
# rusticl's saturating conversion turns NaN into the least `int`. It must give 0.
[test]
global_size: 3
arg_in:  volts buffer float[3] 1.5 nan -1e20
arg_out: milli buffer int[3] 1500 0 -2147483648
!*/
kernel void to_millivolts(global const float *volts, global int *milli) {
    milli[get_global_id(0)] = convert_int_sat(1000 * volts[get_global_id(0)]);
}
