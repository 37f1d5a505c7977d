// Each group sorts 2 * GROUP keys with a bitonic network.
#define GROUP 256
#define LAST_KEY 0x7fffffff

__kernel void sort(int n, __global const int *in, __global int *out) {
    __local int keys[2 * GROUP];
    int item = get_local_id(0), group = get_group_id(0);
    int i = group * 2 * GROUP + item;
    keys[item] = i < n ? in[i] : LAST_KEY;
    keys[item + GROUP] = i + GROUP < n ? in[i + GROUP] : LAST_KEY;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int run = 2; run <= 2 * GROUP; run *= 2) {
        for (int stride = run / 2; stride > 0; stride /= 2) {
            int low = 2 * item - (item & (stride - 1)), high = low + stride;
            int first = keys[low], second = keys[high];
            bool rises = (low & run) == 0;
            if ((first > second) == rises) {
                keys[low] = second;
                keys[high] = first;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    if (i < n) out[i] = keys[item];
    if (i + GROUP < n) out[i + GROUP] = keys[item + GROUP];
}
