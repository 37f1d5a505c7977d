/*!
# A device that does not meet a requirement skips the case, and the reason says which.

[config]
clc_version_min: 11
clc_version_max: 12
platform_regex: .
device_regex: .
require_platform_extensions: cl_khr_icd

[test]
name: 64-bit integers
kernel_name: square
require_device_features: int64
arg_in:  x buffer long[1] 3000000000
arg_out: x buffer long[1] 9000000000000000000

[test]
name: doubles
kernel_name: third
require_device_extensions: cl_khr_fp64
arg_out: x buffer double[1] 0.3333333333333333
!*/
kernel void square(global long *x) { *x *= *x; }

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void third(global double *x) { *x = 1.0 / 3.0; }
#endif
