#if __OPENCL_C_VERSION__ >= 200
#define enqueued_size get_enqueued_local_size
#else
#define enqueued_size get_local_size
#endif

#define XYZ(query) ((uint3)((uint)query(0), (uint)query(1), (uint)query(2)))
#define COMMON_PARAMETERS global const uint *host, global uint *chosen, global uint *disagree_on_local_size

uint volume(uint3 size) { return size.x * size.y * size.z; }
uint linear(uint3 id, uint3 size) { return (id.z * size.y + id.y) * size.x + id.x; }

uint3 host_global_size(global const uint *host) { return (uint3)(host[0], host[1], host[2]); }
uint3 host_offset(global const uint *host) { return (uint3)(host[3], host[4], host[5]); }

// The first group to arrive records the local size, and every other must find the same.
void record_local_size(uint3 size, global uint *chosen, global uint *disagree) {
    uint values[4] = { size.x, size.y, size.z, volume(size) };
    for (int d = 0; d < 4; d++) {
        uint known = atomic_cmpxchg(&chosen[d], 0, values[d]);
        if (known != 0 && known != values[d]) atomic_inc(disagree);
    }
}

// Where a work-item stands, worked out from its global id, the host's sizes and the enqueued local size.
#define WORK_OUT_PLACE \
    uint3 total = host_global_size(host), enqueued = XYZ(enqueued_size); \
    uint3 at = XYZ(get_global_id) - host_offset(host); \
    uint3 group = at / enqueued, in_group = at % enqueued; \
    uint3 group_size = min(enqueued, total - group * enqueued); \
    uint rank = linear(in_group, group_size); \
    if (rank == 0) record_local_size(enqueued, chosen, disagree_on_local_size);
