#include "prelude.h"

KERNEL(missing_barrier) {
    scratch[LOCAL_ID] = ID;
    if (!BUG) LOCAL_BARRIER;
    // finds missing_barrier: no barrier with CLK_LOCAL_MEM_FENCE orders the two
    out[ID] = scratch[3 - LOCAL_ID];
}

KERNEL(write_after_read) {
    for (int round = 0; round < 2; round++) {
        // finds write_after_read: has a race on scratch[
        scratch[LOCAL_ID] = ID + round;
        LOCAL_BARRIER;
        out[ID] += scratch[3 - LOCAL_ID];
        if (!BUG) LOCAL_BARRIER;
    }
}

KERNEL(fence_for_global_memory) {
    scratch[LOCAL_ID] = ID;
    barrier(BUG ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    // finds fence_for_global_memory: no barrier with CLK_LOCAL_MEM_FENCE
    out[ID] = scratch[3 - LOCAL_ID];
}

KERNEL(fence_for_local_memory) {
    int other = out[ID ^ 1];
    barrier(BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    // finds fence_for_local_memory: no barrier with CLK_GLOBAL_MEM_FENCE
    out[ID] = other + 1;
}

KERNEL(between_groups) {
    int other = out[ID ^ (BUG ? 4 : 1)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    // finds between_groups: no barrier can order two work-groups
    out[ID] = other + 1;
}

KERNEL(counter) {
    // finds counter: has a race on out[0]: one work-item updates it, and another updates it too [races]
    if (BUG) out[0]++;
    else atomic_inc(out);
}

KERNEL(cleared_without_a_barrier) {
    local int count;
    // finds cleared_without_a_barrier: has a race on `count`
    if (LOCAL_ID == 0) count = 0;
    if (!BUG) LOCAL_BARRIER;
    atomic_inc(&count);
    LOCAL_BARRIER;
    out[ID] = count;
}

KERNEL(read_beside_atomics) {
    local int count;
    if (LOCAL_ID == 0) count = 0;
    LOCAL_BARRIER;
    atomic_inc(&count);
    if (!BUG) LOCAL_BARRIER;
    // finds read_beside_atomics: atomically accesses it
    out[ID] = count;
}

KERNEL(neighbouring_bytes) {
    // finds neighbouring_bytes: has a race on out[
    ((global char *)out)[ID / (1 + BUG)] = ID;
}

KERNEL(overlapping_vectors) {
    // finds overlapping_vectors: has a race on out[1]
    if (ID < 2) vstore2((int2)ID, 0, out + ID * (2 - BUG));
}

// A vector of three is stored as four.
KERNEL(packed_triples) {
    // finds packed_triples: has a race on out[0]
    if (ID == 0) *(global char3 *)out = 1;
    if (ID == 1) ((global char *)out)[4 - BUG] = 2;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (ID == 0) out[0] = 0;
}

KERNEL(copy_not_waited_for) {
    event_t done = async_work_group_copy(scratch, in, 4, 0);
    if (!BUG) wait_group_events(1, &done);
    // finds copy_not_waited_for: an asynchronous copy of group
    out[ID] = scratch[LOCAL_ID];
    if (BUG) wait_group_events(1, &done);
}

KERNEL(copy_behind_a_barrier) {
    event_t done = async_work_group_copy(scratch, in, 4, 0);
    LOCAL_BARRIER;
    if (!BUG) wait_group_events(1, &done);
    // finds copy_behind_a_barrier: a copy lasts until `wait_group_events`
    out[ID] = scratch[LOCAL_ID];
    if (BUG) wait_group_events(1, &done);
}

KERNEL(wait_in_place_of_a_barrier) {
    local int own[4];
    event_t done = async_work_group_copy(scratch, in, 4, 0);
    own[LOCAL_ID] = ID;
    wait_group_events(1, &done);
    if (!BUG) LOCAL_BARRIER;
    // finds wait_in_place_of_a_barrier: has a race on own[
    out[ID] = own[3 - LOCAL_ID] + scratch[0];
}

void add_by_swapping(volatile local int *sum, int more) {
    int seen = *sum;
    while (atomic_cmpxchg(sum, seen, seen + more) != seen) seen = *sum;
}

KERNEL(read_beside_swaps) {
    if (LOCAL_ID == 0) *scratch = 0;
    LOCAL_BARRIER;
    add_by_swapping(scratch, in[ID]);
    if (!BUG) LOCAL_BARRIER;
    // finds read_beside_swaps: has a race on scratch[0]
    if (LOCAL_ID == 0) out[ID] = *scratch;
}

KERNEL(read_beside_an_unrelated_swap) {
    if (LOCAL_ID == 0) *scratch = 0;
    LOCAL_BARRIER;
    atomic_inc(scratch);
    if (!BUG) LOCAL_BARRIER;
    // finds read_beside_an_unrelated_swap: has a race on scratch[0]
    int count = *scratch;
    atomic_cmpxchg(out + ID, 0, count);
}

KERNEL(write_beside_a_poll) {
    if (LOCAL_ID == 0) *scratch = 1;
    LOCAL_BARRIER;
    // finds write_beside_a_poll: has a race on scratch[0]
    if (LOCAL_ID == 0 && *scratch == 2) atomic_cmpxchg(scratch, 2, 3);
    if (!BUG) LOCAL_BARRIER;
    if (LOCAL_ID == 3) *scratch = 4;
    out[ID] = 1;
}

KERNEL(unset_field_of_a_copied_struct) {
    local struct pair { int set, other; } shared;
    if (LOCAL_ID == 0) shared.set = 1;
    if (LOCAL_ID == 0 && !BUG) shared.other = 2;
    LOCAL_BARRIER;
    struct pair copy = shared;
    scratch[LOCAL_ID] = copy.set;
    // finds unset_field_of_a_copied_struct: that no work-item has written
    if (LOCAL_ID == 3) out[ID] = shared.other;
}

KERNEL(unset_argument) {
    if (LOCAL_ID < 4 - BUG) scratch[LOCAL_ID] = ID;
    LOCAL_BARRIER;
    // finds unset_argument: scratch[3] was read there before it was written
    out[ID] = scratch[3 - LOCAL_ID];
}

KERNEL(unset_counter) {
    local int count;
    if (LOCAL_ID == 0 && !BUG) count = 0;
    LOCAL_BARRIER;
    atomic_inc(&count);
    LOCAL_BARRIER;
    // finds unset_counter: `count` that no work-item has written
    out[ID] = count;
}

KERNEL(set_by_the_other_group) {
    if (ID < 4 || !BUG) scratch[LOCAL_ID] = 1;
    // finds set_by_the_other_group: of group 1) uses it
    out[ID] = scratch[LOCAL_ID];
}

KERNEL(unset_component) {
    local int2 pairs[4];
    pairs[LOCAL_ID].x = ID;
    // finds unset_component: `pairs` that no work-item has written
    out[ID] = BUG ? pairs[LOCAL_ID].y : pairs[LOCAL_ID].x;
}
