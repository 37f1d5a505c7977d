// Counts bytes. Each group fills bins of its own, and then adds them to the totals.
#define BINS 256

__kernel void histogram(int n, __global const uchar *in, __global int *totals) {
    __local int counts[BINS];
    int item = get_local_id(0), items = get_local_size(0), stride = get_global_size(0);
    for (int bin = item; bin < BINS; bin += items) counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += stride) atomic_add(&counts[in[i]], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = item; bin < BINS; bin += items) atomic_add(&totals[bin], counts[bin]);
}
