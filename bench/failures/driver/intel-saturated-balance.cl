/*!
# Intel's `mad_sat` saturates a sum that fits. It must return a * b + c there.
[test]
global_size: 16
local_size: 16
arg_in:  days    buffer int[16] random range 1 30
arg_in:  balance buffer int[16] random range -9000 -5000
arg_out: balance buffer int[16] expr balance[i] + 25 * days[i]
!*/
kernel void pay_back(global const int *days, global int *balance) {
    size_t me = get_global_id(0);
    balance[me] = mad_sat(days[me], 25, balance[me]);
}
