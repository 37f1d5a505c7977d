#include "prelude.h"

#define COUNT(counter, scope) atomic_fetch_add_explicit(counter, 1, memory_order_relaxed, scope)

KERNEL(counter_of_each_group) {
    // finds counter_of_each_group: in two work-groups, both need `memory_scope_device`
    COUNT((global atomic_int *)out + (BUG ? 0 : ID / 4), memory_scope_work_group);
}

KERNEL(one_narrow_scope_of_two) {
    // finds one_narrow_scope_of_two: the scope of an atomic operation is too narrow
    COUNT((global atomic_int *)out, BUG && ID == 5 ? memory_scope_work_group : memory_scope_device);
}

KERNEL(narrow_barrier) {
    int other = out[ID ^ 1];
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, BUG ? memory_scope_work_item : memory_scope_device);
    // finds narrow_barrier: and a scope that holds both items
    out[ID] = other + 1;
}

KERNEL(reduction_by_some) {
    // finds reduction_by_some: `work_group_reduce_add` that only some items of a group reach
    if (ID < 4 + BUG) out[ID] = work_group_reduce_add(in[ID]);
}

KERNEL(beyond_the_group) {
    // finds beyond_the_group: the id 4, but the group has 4 items
    out[ID] = work_group_broadcast(in[ID], 3 + BUG);
}

KERNEL(ids_differ) {
    // finds ids_differ: different ids in the items of one group
    out[ID] = work_group_broadcast(in[ID], BUG ? ID % 2 : ID / 4);
}

KERNEL(unset_in_a_broadcast) {
    int first;
    if (LOCAL_ID == 0) first = in[ID];
    // finds unset_in_a_broadcast: `first`
    out[ID] = work_group_broadcast(first, BUG);
}

KERNEL(unset_in_a_vote) {
    int part;
    if (ID < 8 - BUG) part = in[ID];
    int is_any = work_group_any(part > 6);
    // finds unset_in_a_vote: `part`
    if (LOCAL_ID == 0) out[ID] = is_any;
}

// finds scope_of_one_item: the scope of an atomic operation is too narrow
KERNEL(scope_of_one_item) {
    local atomic_int count;
    if (LOCAL_ID == 0) atomic_init(&count, 0);
    LOCAL_BARRIER;
    memory_scope scope = BUG ? memory_scope_work_item : memory_scope_work_group;
    atomic_fetch_add_explicit(&count, 1, memory_order_relaxed, scope);
    out[ID] = 1;
}

// finds unset_expected_value: from the private variable `expected`
KERNEL(unset_expected_value) {
    int expected;
    if (n > 8 || !BUG) expected = 0;
    atomic_compare_exchange_strong((global atomic_int *)out + ID, &expected, 1);
}
