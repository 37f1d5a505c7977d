/*!
[config]
structs: block shape

[test]
name: rows of four-bit weights times a vector
global_size: 5
arg_in:  size    shape { .first_row = 2, .blocks_in_row = 3 }
arg_in:  weights buffer block[7 * 3] random
arg_in:  x       buffer float[3 * 16] random
arg_in:  y       buffer float[7] repeat 0
let: b = i * size.blocks_in_row + k / 16
let: level = weights[b].levels[k % 16 / 2] >> k % 2 * 4 & 15
arg_out: y buffer float[7] expr i < 2 ? 0 : sum(k, 0, 3 * 16, weights[b].scale * (level - 8) * x[k]) tolerance 1e-10 nmse
!*/
#define WEIGHTS_IN_BLOCK 16

// Each byte holds two weights. A weight is its level less 8, times the scale.
typedef struct {
    float scale;
    uchar levels[WEIGHTS_IN_BLOCK / 2];
} block;

typedef struct {
    int first_row;
    int blocks_in_row;
} shape;

kernel void product(shape size, global const block *weights, global const float *x, global float *y) {
    int row = size.first_row + get_global_id(0);
    float sum = 0;
    for (int b = 0; b < size.blocks_in_row; b++) {
        block own = weights[row * size.blocks_in_row + b];
        for (int pair = 0; pair < WEIGHTS_IN_BLOCK / 2; pair++) {
            int2 level = (int2)(own.levels[pair] & 15, own.levels[pair] >> 4);
            sum += own.scale * dot(convert_float2(level - 8), vload2(pair, x + b * WEIGHTS_IN_BLOCK));
        }
    }
    y[row] = sum;
}
