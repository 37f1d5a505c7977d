/*!
[config]
matrix: TILE = 4 16
build_options: -DTILE=${TILE}

[test]
name: a size that the tile does not divide
kernel_name: tiled
local_size: ${TILE} ${TILE}
global_size: (round_up(n, ${TILE})) (round_up(n, ${TILE}))
arg_in:  n uint 37
arg_in:  a buffer float[n * n] random
arg_in:  b buffer float[n * n] random
arg_out: c buffer float[n * n] reference plain tolerance 1e-5
!*/
kernel void plain(uint n, global const float *a, global const float *b, global float *c) {
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n) return;
    float sum = 0;
    for (uint k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

kernel void tiled(uint n, global const float *a, global const float *b, global float *c) {
    local float of_a[TILE][TILE], of_b[TILE][TILE];
    uint x = get_global_id(0), y = get_global_id(1), column = get_local_id(0), row = get_local_id(1);
    float sum = 0;
    for (uint start = 0; start < n; start += TILE) {
        of_a[row][column] = y < n && start + column < n ? a[y * n + start + column] : 0;
        of_b[row][column] = x < n && start + row < n ? b[(start + row) * n + x] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < TILE; k++) sum += of_a[row][k] * of_b[k][column];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (x < n && y < n) c[y * n + x] = sum;
}
