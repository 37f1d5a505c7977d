// Here one group has a sub-group of four items and one of three.
#include "prelude.h"

#define kernel __attribute__((intel_reqd_sub_group_size(4))) __kernel
#define LANE ((int)get_sub_group_local_id())
#define OWN_SUB_GROUP ((int)get_sub_group_id())
#define NEXT (ID - LANE + (LANE + 1) % (int)get_sub_group_size())
#define STEP sub_group_barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(rounds_of_each_sub_group) {
    local int cells[7];
    for (int round = 0; round < 2 + OWN_SUB_GROUP; round++) {
        cells[ID] = in[ID] + round;
        STEP;
        // finds rounds_of_each_sub_group: has a race on cells[
        out[ID] += cells[NEXT];
        if (!BUG) STEP;
    }
}

KERNEL(between_sub_groups) {
    local int cells[7];
    cells[ID] = ID;
    if (BUG) STEP;
    else LOCAL_BARRIER;
    // finds between_sub_groups: has a race on cells[
    out[ID] = cells[6 - ID];
}

KERNEL(read_by_both_sub_groups) {
    if (ID == 0) *scratch = 1;
    LOCAL_BARRIER;
    if (ID < 4 + BUG) out[ID] = *scratch;
    STEP;
    // finds read_by_both_sub_groups: has a race on scratch[0]
    if (ID == 0) *scratch = 2;
}

KERNEL(wrong_fence) {
    int next = out[NEXT];
    sub_group_barrier(BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    // finds wrong_fence: no barrier with CLK_GLOBAL_MEM_FENCE
    out[ID] = next + 1;
}

KERNEL(reduction_is_no_barrier) {
    local int cells[7];
    cells[ID] = ID;
    int sum = sub_group_reduce_add(ID);
    if (!BUG) STEP;
    // finds reduction_is_no_barrier: has a race on cells[
    out[ID] = sum + cells[NEXT];
}

int total(int value) {
    if (value < 0) return 0;
    return sub_group_reduce_add(value);
}

KERNEL(helper_in_branches) {
    // finds helper_in_branches: `sub_group_reduce_add` that only some items of a sub-group reach
    if (OWN_SUB_GROUP == 0) out[ID] = total(in[ID]) + total(-1);
    else out[ID] = 2 * total(5 - BUG * ID);
}

KERNEL(one_sub_group_returns) {
    if (ID >= 4 + BUG) return;
    // finds one_sub_group_returns: of group 0) does not reach it
    out[ID] = sub_group_scan_inclusive_add(in[ID]);
}

KERNEL(loop_that_a_vote_ends) {
    int left = ID;
    // finds loop_that_a_vote_ends: `sub_group_any` that only some items
    while (sub_group_any(left > 0)) {
        out[ID]++;
        if (--left < 0 && BUG) break;
    }
}

KERNEL(two_stages) {
    for (int round = 0; round < 2; round++) {
        int sum = 0;
        for (int at = 0; at <= OWN_SUB_GROUP; at++) sum += sub_group_reduce_add(in[ID + at]);
        if (LANE == 0) scratch[OWN_SUB_GROUP] = sum;
        LOCAL_BARRIER;
        if (OWN_SUB_GROUP == 0) out[ID] += sub_group_reduce_max(LANE < 2 ? scratch[LANE] : 0);
        LOCAL_BARRIER;
    }
}

KERNEL(shuffle_by_some) {
    if (LANE < 2) out[ID] = sub_group_shuffle_xor(in[ID], 1);
}

KERNEL(beyond_the_last_sub_group) {
    // finds beyond_the_last_sub_group: the id 3, but the sub-group has 3 items
    out[ID] = sub_group_broadcast(in[ID], 2 + BUG);
}

KERNEL(ids_differ) {
    // finds ids_differ: different ids in the items of one sub-group
    out[ID] = sub_group_broadcast(in[ID], BUG ? LANE : OWN_SUB_GROUP);
}

KERNEL(unset_in_a_broadcast) {
    int first;
    if (LANE == 0) first = in[ID];
    // finds unset_in_a_broadcast: `first`
    out[ID] = sub_group_broadcast(first, BUG);
}

KERNEL(unset_in_a_reduction) {
    int part;
    if (ID < 7 - BUG) part = in[ID];
    int sum = sub_group_reduce_add(part);
    // finds unset_in_a_reduction: `part`
    if (LANE == 0) out[ID] = sum;
}

KERNEL(unset_in_a_scan) {
    int part;
    if (ID < 6 - BUG) part = in[ID];
    // finds unset_in_a_scan: `part`
    out[ID] = sub_group_scan_exclusive_add(part);
}

KERNEL(unset_in_a_shuffle) {
    int even;
    if (LANE % 2 == 0) even = in[ID];
    // finds unset_in_a_shuffle: `even`
    out[ID] = sub_group_shuffle(even, LANE & (2 + BUG));
}
