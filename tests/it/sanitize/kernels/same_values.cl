// With BUG, several items write one element. Without it, only one does.
#include "prelude.h"

#define WRITES (BUG || ID == 0)
#define WRITES_IN_GROUP (BUG || LOCAL_ID == 0)

KERNEL(flag) {
    // warns flag: race on `out`, but the work-items store the same value
    if (WRITES) *out = n;
}

KERNEL(flag_of_each_round) {
    for (int round = 0; round < 3; round++) {
        // warns flag_of_each_round: race on `scratch`, but
        if (WRITES_IN_GROUP) *scratch = round + ID / 4;
        LOCAL_BARRIER;
        out[ID] += *scratch;
        LOCAL_BARRIER;
    }
}

KERNEL(read_by_its_writers) {
    // warns read_by_its_writers: race on `out`, but
    if (WRITES) out[1] = n;
    if (WRITES) out[0] = out[1] + 1;
}

KERNEL(local_read_by_its_writers) {
    // warns local_read_by_its_writers: race on `scratch`, but
    if (WRITES_IN_GROUP) vstore2((int2)(n, 2), 0, scratch);
    if (!BUG) LOCAL_BARRIER;
    out[ID] = scratch[0] + scratch[1];
}

KERNEL(read_by_another) {
    if (WRITES_IN_GROUP && LOCAL_ID < 3) *scratch = 1;
    if (!BUG) LOCAL_BARRIER;
    // finds read_by_another: no barrier with CLK_LOCAL_MEM_FENCE
    out[ID] = *scratch;
}

KERNEL(read_by_another_group) {
    if (WRITES && ID < 4) *out = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    // finds read_by_another_group: no barrier can order two work-groups
    if (ID == 3 + BUG) out[1] = *out;
}

KERNEL(one_value_in_each_group) {
    // finds one_value_in_each_group: no barrier can order two work-groups
    if (WRITES) *out = 1 + ID / 4;
}

KERNEL(one_element_of_two_differs) {
    // finds one_element_of_two_differs: has a race on out[1]
    if (BUG || ID < 2) out[ID % 2] = 1 + (ID == 7);
}

KERNEL(changed_by_the_first) {
    if (WRITES_IN_GROUP) *scratch = 1;
    // finds changed_by_the_first: has a race on scratch[0]
    if (LOCAL_ID == 0) *scratch = 2;
    out[ID] = 1;
}

KERNEL(changed_by_the_last) {
    if (BUG || LOCAL_ID == 3) *scratch = 1;
    // finds changed_by_the_last: has a race on scratch[0]
    if (LOCAL_ID == 3) *scratch = 2;
    out[ID] = 1;
}

KERNEL(changed_atomically) {
    if (BUG || LOCAL_ID == 3) *scratch = 1;
    // finds changed_atomically: has a race on scratch[0]
    if (LOCAL_ID == 3) atomic_inc(scratch);
    out[ID] = 1;
}

KERNEL(changed_by_one_group) {
    if (BUG || ID == 7) *out = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    // finds changed_by_one_group: has a race on out[0]
    if (ID == 7) *out = 2;
}

void put(local int *to, int value) { *to = value; }

KERNEL(two_objects_at_one_site) {
    local int same[1];
    if (WRITES_IN_GROUP) put(same, 1);
    LOCAL_BARRIER;
    // finds two_objects_at_one_site: has a race on scratch[0]
    if (WRITES_IN_GROUP) put(scratch, ID);
    out[ID] = *same;
}

// finds halves_that_are_rounded_apart: has a race on out[0]
KERNEL(halves_that_are_rounded_apart) {
    if (ID == 0) vstore_half_rtp(0.1f, 0, (global half *)out);
    if (ID == 1) vstore_half_rtn(0.1f, !BUG, (global half *)out);
}
