// As much of OpenCL C as the kernels here use, in CUDA. They write `__global` and not `global`,
// because CUDA's own `__global__` expands to that word.
#pragma once

typedef unsigned char uchar;

#define __kernel __global__
#define __global
#define __local __shared__

#define ALONG(sizes, axis) ((axis) == 0 ? sizes.x : sizes.y)
#define get_local_id(axis) ALONG(threadIdx, axis)
#define get_local_size(axis) ALONG(blockDim, axis)
#define get_group_id(axis) ALONG(blockIdx, axis)
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_global_size(axis) (ALONG(gridDim, axis) * get_local_size(axis))

#define barrier(flags) __syncthreads()
#define atomic_add atomicAdd
