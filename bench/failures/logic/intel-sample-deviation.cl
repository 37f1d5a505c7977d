/*!
# The kernel divides by n, and the test by n - 1. The drivers also round differently.
[test]
global_size: 16
arg_in:  x buffer float[128] random range -3 3
arg_out: y buffer float[16] expr log(sqrt(sum(k, 0, 8, x[8 * i + k] * x[8 * i + k]) / 7) + 1) \
         tolerance 1e-5 rel
!*/
kernel void log_spread(global const float *x, global float *y) {
    global const float *row = x + 8 * get_global_id(0);
    float squares = 0;
    for (int k = 0; k < 8; k++)
        squares += row[k] * row[k];
    y[get_global_id(0)] = log(sqrt(squares / 8) + 1);
}
