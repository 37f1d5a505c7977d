// The source of triple.spv: clang -target spir64 -cl-std=CL1.2 -O2 -emit-llvm -c, then llvm-spirv.
kernel void triple(global int *x) { x[get_global_id(0)] *= 3; }
