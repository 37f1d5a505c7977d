/*!
[config]
kernel_name: root
global_size: 3

[test]
name: absolute
arg_in:  x buffer float[3] 2 3 5
arg_out: y buffer float[3] 1.41 1.73 2.24 tolerance 0.005

[test]
name: in ulp
arg_in:  x buffer float[3] 2 3 5
arg_out: y buffer float[3] expr sqrt(x[i]) tolerance 3 ulp

[test]
name: relative, or absolute near zero
arg_in:  x buffer float[3] 1e20 1e-20 0
arg_out: y buffer float[3] 1.00001e10 0 0 tolerance 1e-4 rel tolerance 1e-9

[test]
name: bit for bit
arg_in:  x buffer float[3] -0.0 0.0 inf
arg_out: y buffer float[3] -0.0 0.0 inf tolerance exact

[test]
name: NaN matches only NaN
arg_in:  x buffer float[3] -1 nan 4
arg_out: y buffer float[3] nan nan 2 tolerance 3 ulp

[test]
name: a square root is no halving
expect_test_fail: true
arg_in:  x buffer float[3] 2 6 8
arg_out: y buffer float[3] 1 3 4 tolerance 0.1
!*/
kernel void root(global const float *x, global float *y) { y[get_global_id(0)] = sqrt(x[get_global_id(0)]); }
