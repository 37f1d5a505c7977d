/*!
# PoCL 3 gets this kernel right, and wrong once it has counters or a budget.
[test]
global_size: 64
local_size: 32
arg_in:  x buffer float[400] random
arg_in:  ends buffer int[9] expr 5 * i * i
arg_in:  rows int 8
arg_in:  lanes int 8
arg_out: y buffer float[8] expr sum(k, ends[i], ends[i + 1], x[k]) tolerance 1e-4
!*/
kernel void row_sums(global const float *x, global const int *ends, int rows, int lanes, global float *y) {
    local float parts[32];
    int item = get_local_id(0), lane = item % lanes, row = get_global_id(0) / lanes;
    if (row < rows) {
        float part = 0;
        for (int at = ends[row] + lane; at < ends[row + 1]; at += lanes)
            part += x[at];
        parts[item] = part;
        // Either of these is enough.
        barrier(CLK_LOCAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int step = lanes / 2; step > 0; step /= 2) {
            if (lane < step)
                parts[item] += parts[item + step];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (lane == 0)
            y[row] = parts[item];
    }
}
