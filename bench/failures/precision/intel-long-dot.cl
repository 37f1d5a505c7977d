/*!
# The test allows 1 ulp for a sum of 256 products, each of which may round.
[test]
global_size: 8
arg_in:  rows    buffer float[2048] random range 0 1
arg_in:  weights buffer float[256] random range 0 1
arg_out: scores  buffer float[8] expr sum(k, 0, 256, rows[256 * i + k] * weights[k]) tolerance 1 ulp
!*/
kernel void score(global const float *rows, global const float *weights, global float *scores) {
    float total = 0;
    for (int k = 0; k < 256; k++)
        total += rows[256 * get_global_id(0) + k] * weights[k];
    scores[get_global_id(0)] = total;
}
