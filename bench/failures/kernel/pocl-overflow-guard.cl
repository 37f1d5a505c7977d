/*!
# The guard tests for a signed overflow after it has happened, so an optimiser drops it.
[test]
global_size: 3
arg_in:  stamp buffer int[3] 5 2147483600 -70
arg_out: due   buffer int[3] 105 2147483647 30
!*/
kernel void deadline(global const int *stamp, global int *due) {
    int now = stamp[get_global_id(0)];
    int later = now + 100;
    due[get_global_id(0)] = later < now ? INT_MAX : later;
}
