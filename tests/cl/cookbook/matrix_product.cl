/*!
[config]
matrix: TILE = 4 16
build_options: -DTILE=${TILE}
kernel_name: tiled
local_size: ${TILE} ${TILE}
global_size: (round_up(n, ${TILE})) (round_up(m, ${TILE}))
arg_in:  m uint (m)
arg_in:  n uint (n)
arg_in:  k uint (k)
arg_in:  a buffer float[m * k] random
arg_in:  b buffer float[k * n] random
arg_out: c buffer float[m * n] reference plain tolerance 1e-4

[test]
name: a size that the tile does not divide
let: m = 37
let: n = 37
let: k = 37

[test]
name: any three sizes
vary: m = 1 to 100
vary: n = 1 to 100
vary: k = 1 to 100
!*/
kernel void plain(uint m, uint n, uint k, global const float *a, global const float *b, global float *c) {
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= m) return;
    float sum = 0;
    for (uint j = 0; j < k; j++) sum += a[y * k + j] * b[j * n + x];
    c[y * n + x] = sum;
}

kernel void tiled(uint m, uint n, uint k, global const float *a, global const float *b, global float *c) {
    local float of_a[TILE][TILE], of_b[TILE][TILE];
    uint x = get_global_id(0), y = get_global_id(1), column = get_local_id(0), row = get_local_id(1);
    float sum = 0;
    for (uint start = 0; start < k; start += TILE) {
        of_a[row][column] = y < m && start + column < k ? a[y * k + start + column] : 0;
        of_b[row][column] = x < n && start + row < k ? b[(start + row) * n + x] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint j = 0; j < TILE; j++) sum += of_a[row][j] * of_b[j][column];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (x < n && y < m) c[y * n + x] = sum;
}
