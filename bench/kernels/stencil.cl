// One step of diffusion on a square grid, whose edges are repeated. Each group reads its tile and
// the cells around it once. n is a multiple of TILE.
#define TILE 16

__kernel void stencil(int n, __global const float *in, __global float *out) {
    __local float tile[TILE + 2][TILE + 2];
    int x = get_global_id(0), y = get_global_id(1);
    int column = get_local_id(0) + 1, row = get_local_id(1) + 1;
    tile[row][column] = in[y * n + x];
    if (column == 1) tile[row][0] = in[y * n + max(x - 1, 0)];
    if (column == TILE) tile[row][TILE + 1] = in[y * n + min(x + 1, n - 1)];
    if (row == 1) tile[0][column] = in[max(y - 1, 0) * n + x];
    if (row == TILE) tile[TILE + 1][column] = in[min(y + 1, n - 1) * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    float beside = tile[row][column - 1] + tile[row][column + 1];
    float above_and_below = tile[row - 1][column] + tile[row + 1][column];
    out[y * n + x] = 0.5f * tile[row][column] + 0.125f * (beside + above_and_below);
}
