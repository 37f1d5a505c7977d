/*!
[test]
name: the keys end in order, and none is lost
global_size: 32
local_size: 32
arg_in:  keys buffer int[2 * global] expr 37 * (63 - i) / 50
arg_out: keys buffer int[2 * global] unchanged unordered
check: all_of(k, 1, 2 * global, final(keys)[k - 1] <= final(keys)[k])
!*/
// An odd-even transposition sort by one group, in which each work-item orders one pair at a time.
kernel void sort(global int *keys) {
    int count = 2 * get_local_size(0);
    for (int pass = 0; pass < count; pass++) {
        int left = 2 * get_local_id(0) + pass % 2;
        if (left + 1 < count) {
            int a = keys[left], b = keys[left + 1];
            keys[left] = min(a, b);
            keys[left + 1] = max(a, b);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
