/*!
[config]
include_dirs: include
build_options: -DGAIN=2.0f

[test]
name: the application's own source
global_size: 2
arg_in:  samples buffer float[2] 1.5 -4
arg_out: samples buffer float[2] 3 -8
!*/
#include "gain.cl"
