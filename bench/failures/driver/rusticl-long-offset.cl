/*!
# rusticl's `mad_sat` on `long` saturates if one factor is 0 and one negative. It must give c.
[test]
global_size: 2
arg_in:  ticks buffer long[2] 0 7
arg_in:  time  buffer long[2] -5000 100
arg_out: time  buffer long[2] -5000 -180
!*/
kernel void advance(global const long *ticks, global long *time) {
    size_t me = get_global_id(0);
    time[me] = mad_sat(ticks[me], -40L, time[me]);
}
