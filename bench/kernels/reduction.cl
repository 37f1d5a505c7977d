// Each group adds up 2 * GROUP values, in a tree.
#define GROUP 256

__kernel void reduction(int n, __global const float *in, __global float *sums) {
    __local float partial[GROUP];
    int item = get_local_id(0), group = get_group_id(0);
    int i = group * 2 * GROUP + item;
    float sum = i < n ? in[i] : 0;
    if (i + GROUP < n) sum += in[i + GROUP];
    partial[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (item < stride) partial[item] += partial[item + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (item == 0) sums[group] = partial[0];
}
