// Intel's compiler crashes on these kernels even as they are, and rusticl's on the first.
#include "prelude.h"

KERNEL(flags_differ) {
    // finds flags_differ: gives `barrier` different flags
    barrier(ID < 4 - BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    out[ID] = 1;
}

KERNEL(strides_differ) {
    // finds strides_differ: different strides
    event_t done = async_work_group_strided_copy(scratch, in, 4, 2 + (ID < 4 - BUG), 0);
    wait_group_events(1, &done);
    out[ID] = scratch[LOCAL_ID];
}
