/*!
# A float is changed through a pointer to `uint`, which the optimiser need not notice.
[test]
global_size: 2
arg_in:  at     uint 0
arg_in:  values buffer float[2] 1.5 -2
arg_out: values buffer float[2] 3 4
arg_out: copies buffer float[2] 3 4
!*/
kernel void twice_the_size(uint at, global float *values, global float *copies) {
    size_t me = get_global_id(0);
    values[me] *= 2;
    ((global uint *)values)[me + at] &= 0x7fffffff;
    copies[me] = values[me];
}
