/*!
# `penalty` is not set for a short delay. Some compilers happen to start it at zero.
[test]
global_size: 4
arg_in:  delay buffer int[4] 2 45 9 31
arg_out: fee   buffer int[4] 4 140 18 112
!*/
kernel void late_fee(global const int *delay, global int *fee) {
    int days = delay[get_global_id(0)];
    int penalty;
    if (days > 30)
        penalty = 50;
    fee[get_global_id(0)] = 2 * days + penalty;
}
