// Every item checks the built-ins against its place. Those in the corners also hand them to the host.
#define KERNEL(name) \
kernel void name(COMMON_PARAMETERS, global uint3 *work_dim, global uint3 *global_size, \
                 global uint3 *global_offset, global uint3 *global_id, global uint3 *enqueued_local_size, \
                 global uint3 *local_size, global uint3 *num_groups, global uint3 *group_id, \
                 global uint3 *local_id, global uint *visits, global uint *wrong_sizes, \
                 global uint *wrong_ids, global uint *disagree_with_group) { \
    local uint first_item_saw[9]; \
    WORK_OUT_PLACE \
    uint3 size = XYZ(get_local_size), which = XYZ(get_group_id); \
    if (get_work_dim() != host[6] || any(XYZ(get_global_size) != total) \
        || any(XYZ(get_global_offset) != host_offset(host)) || any(size != group_size) \
        || any(XYZ(get_num_groups) != (total + enqueued - 1) / enqueued)) \
        atomic_inc(wrong_sizes); \
    if (any(at >= total) || any(which != group) || any(XYZ(get_local_id) != in_group)) atomic_inc(wrong_ids); \
    else atomic_inc(&visits[linear(at, total)]); \
    \
    if (rank == 0) { \
        vstore3(size, 0, first_item_saw); \
        vstore3(which, 1, first_item_saw); \
        vstore3(enqueued, 2, first_item_saw); \
    } \
    barrier(CLK_LOCAL_MEM_FENCE); \
    if (any(vload3(0, first_item_saw) != size) || any(vload3(1, first_item_saw) != which) \
        || any(vload3(2, first_item_saw) != enqueued)) \
        atomic_inc(disagree_with_group); \
    \
    for (uint corner = 0; corner < 8; corner++) { \
        if (any(at != (uint3)(corner & 1, corner >> 1 & 1, corner >> 2) * (total - 1))) continue; \
        work_dim[corner] = (uint3)(get_work_dim()); \
        global_size[corner] = XYZ(get_global_size); \
        global_offset[corner] = XYZ(get_global_offset); \
        global_id[corner] = XYZ(get_global_id); \
        enqueued_local_size[corner] = enqueued; \
        local_size[corner] = size; \
        num_groups[corner] = XYZ(get_num_groups); \
        group_id[corner] = which; \
        local_id[corner] = XYZ(get_local_id); \
    } \
}
