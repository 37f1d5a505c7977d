// Each item counts itself once in its group's local counter, and once in a global one.
#define KERNEL(name) \
kernel void name(COMMON_PARAMETERS, global uint *items_and_groups, global uint *wrong_local_count) { \
    local uint in_this_group; \
    WORK_OUT_PLACE \
    if (rank == 0) in_this_group = 0; \
    barrier(CLK_LOCAL_MEM_FENCE); \
    atomic_inc(&in_this_group); \
    atomic_inc(&items_and_groups[0]); \
    barrier(CLK_LOCAL_MEM_FENCE); \
    if (in_this_group != volume(group_size)) atomic_inc(wrong_local_count); \
    if (rank == 0) atomic_inc(&items_and_groups[1]); \
}
