#include "prelude.h"

KERNEL(early_return) {
    if (BUG && ID >= n - 1) return;
    // finds early_return: work-item 7 (item 3 of group 1) does not reach it
    LOCAL_BARRIER;
    out[ID] = 1;
}

KERNEL(in_one_branch) {
    // finds in_one_branch: has a barrier that only some items of a group reach [barriers]
    if (ID < 4 - BUG) LOCAL_BARRIER;
    out[ID] = 1;
}

// Every item meets one barrier, but not the same one.
KERNEL(in_both_branches) {
    if (ID < 4 - BUG) {
        // finds in_both_branches: only some items
        LOCAL_BARRIER;
        out[ID] = 1;
    } else {
        LOCAL_BARRIER;
        out[ID] = 2;
    }
}

KERNEL(uneven_loop) {
    for (int at = LOCAL_ID; at < n - BUG; at += 4) {
        out[ID] += in[at];
        // finds uneven_loop: only some items
        LOCAL_BARRIER;
    }
}

KERNEL(skipped_round) {
    int round = 0;
    do {
        if (round == (BUG ? LOCAL_ID : 1)) continue;
        // finds skipped_round: only some items
        LOCAL_BARRIER;
        out[ID] += round;
    } while (++round < 4);
}

KERNEL(in_a_switch) {
    switch (BUG ? ID : ID / 4) {
    case 0:
        out[ID] = 5;
    case 3:
        // finds in_a_switch: only some items
        LOCAL_BARRIER;
        out[ID]++;
        break;
    default:
        out[ID] = 9;
    }
}

int mirrored(local int *shared, int value) {
    shared[LOCAL_ID] = value;
    // finds in_a_helper: only some items
    LOCAL_BARRIER;
    return shared[3 - LOCAL_ID];
}

KERNEL(in_a_helper) {
    out[ID] = 1 + (ID < 4 - BUG ? mirrored(scratch, in[ID]) : 0);
}

KERNEL(copy_by_one_item) {
    event_t done = 0;
    // finds copy_by_one_item: only some items
    if (!BUG || LOCAL_ID == 0) done = async_work_group_copy(scratch, in, 4, 0);
    wait_group_events(1, &done);
    out[ID] = scratch[LOCAL_ID];
}
