/*!
[test]
name: four values
global_size: 4
arg_in:  a   buffer int[4] 1 2 3 4
arg_in:  b   int 10
arg_out: sum buffer int[4] 11 12 13 14
!*/
kernel void add(global const int *a, int b, global int *sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b;
}
