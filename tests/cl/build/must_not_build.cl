/*!
[config]
name: constant memory cannot be written
expect_build_fail: true
expect_build_log: read-only
!*/
kernel void overwrite(constant int *table) { table[0] = 1; }
