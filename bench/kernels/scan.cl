// Each group gives the running sums of GROUP values, by doubling the distance that it adds from.
#define GROUP 256

__kernel void scan(int n, __global const int *in, __global int *out) {
    __local int sums[GROUP];
    int item = get_local_id(0), i = get_global_id(0);
    sums[item] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 1; reach < GROUP; reach *= 2) {
        int earlier = item >= reach ? sums[item - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[item] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) out[i] = sums[item];
}
