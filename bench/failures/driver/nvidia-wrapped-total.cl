/*!
# NVIDIA's `mad_sat` on `long` wraps a product that is too large. It must saturate.
[test]
global_size: 2
arg_in:  count buffer long[2] 6 9223372036854775807
arg_in:  size  long 2
arg_out: total buffer long[2] 13 9223372036854775807
!*/
kernel void room(global const long *count, long size, global long *total) {
    total[get_global_id(0)] = mad_sat(count[get_global_id(0)], size, 1L);
}
