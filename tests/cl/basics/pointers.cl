/*!
# Each address space, and a pointer that is NULL.

[config]
global_size: 4
local_size: 4
timeout: 30s
tags: memory

[test]
name: with weights
arg_in:  in      buffer int[4] 1 2 3 4
arg_in:  scale   buffer int[1] 10
arg_in:  weights buffer int[4] repeat 1 -1
arg_in:  scratch local  int[4]
arg_out: out     buffer int[4] 40 -30 20 -10

[test]
name: without weights, by index as piglit writes it
arg_in:  0 buffer int[4] 1 2 3 4
arg_in:  1 buffer int[1] 10
arg_in:  2 buffer int[4] NULL
arg_in:  3 buffer int[4] NULL
arg_out: 4 buffer int[4] 40 30 \
                         20 10
!*/
kernel void mirror(global const int *in, constant int *scale, global const int *weights,
                   local int *scratch, global int *out) {
    size_t i = get_local_id(0);
    scratch[i] = in[i] * *scale;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[get_local_size(0) - 1 - i] * (weights ? weights[i] : 1);
}
