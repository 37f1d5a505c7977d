// Each item writes its own number, and after a barrier reads that of the next item in its group.
#define KERNEL(name) \
kernel void name(COMMON_PARAMETERS, uint capacity, local uint *through_local, global uint *through_global, \
                 global uint *wrong_through_local, global uint *wrong_through_global) { \
    WORK_OUT_PLACE \
    uint next = (rank + 1) % volume(group_size); \
    uint3 next_in_group = (uint3)(next % group_size.x, next / group_size.x % group_size.y, \
                                  next / group_size.x / group_size.y); \
    uint own = linear(at, total), neighbour = linear(group * enqueued + next_in_group, total); \
    \
    if (rank < capacity) through_local[rank] = own + 1; \
    barrier(CLK_LOCAL_MEM_FENCE); \
    if (next >= capacity || through_local[next] != neighbour + 1) atomic_inc(wrong_through_local); \
    \
    through_global[own] = own + 1; \
    barrier(CLK_GLOBAL_MEM_FENCE); \
    if (through_global[neighbour] != neighbour + 1) atomic_inc(wrong_through_global); \
}
