// Here each group has one item.
#include "prelude.h"

KERNEL(in_and_out) {
    scratch[0] = 5;
    event_t done = async_work_group_copy(scratch, in + ID, 4, 0);
    wait_group_events(1, &done);
    scratch[1] += scratch[0];
    done = async_work_group_copy(out + 4 * ID, scratch, 4, 0);
    // finds in_and_out: a copy lasts until
    if (BUG) scratch[2] = 0;
    wait_group_events(1, &done);
    out[4 * ID]++;
}
