// The product of two square matrices, in tiles. n is a multiple of TILE.
#define TILE 16

__kernel void product(int n, __global const float *a, __global const float *b, __global float *c) {
    __local float of_a[TILE][TILE];
    __local float of_b[TILE][TILE];
    int x = get_global_id(0), y = get_global_id(1);
    int column = get_local_id(0), row = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        of_a[row][column] = a[y * n + start + column];
        of_b[row][column] = b[(start + row) * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += of_a[row][k] * of_b[k][column];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[y * n + x] = sum;
}
