// The functions that all items of a sub-group must reach, and the order that their barriers give.
//
// What calls such a function is a macro, since only the program enables their extension.

#define KERNLIT_OWN_NUMBER \
    ((uint)kernlit->item & (1u << kernlit->state[KERNLIT_LOCAL_BITS]) - 1)

// Every driver gives a sub-group a stretch of neighbouring items.
#define KERNLIT_FIND_SUB_GROUP \
    kernlit->sub_group = sub_group_reduce_min(KERNLIT_OWN_NUMBER) << 16 | \
                         sub_group_reduce_max(KERNLIT_OWN_NUMBER)

#define KERNLIT_ANY_OF_SUB_GROUP sub_group_any(KERNLIT_ACTIVE)

// `idle` is 1 more than the number of an idle item of the sub-group, or 0.
KERNLIT_CHECK void kernlit_miss(KERNLIT_CONTEXT, uint idle, ulong site) {
    if (idle == 0 || !KERNLIT_ACTIVE) return;
    kernlit_log(kernlit->state, kernlit->item, site, KERNLIT_DIVERGENT, idle - 1, 0, 0, 0, 0);
}

#define KERNLIT_SUB_GROUP_MEETS(site) \
    kernlit_miss(kernlit, sub_group_reduce_max(KERNLIT_ACTIVE ? 0 : KERNLIT_OWN_NUMBER + 1), site)

#define KERNLIT_SUB_GROUP_AGREES(value, site) \
    kernlit_compare(kernlit, 0, (uint)(value), \
                    sub_group_reduce_max(KERNLIT_ACTIVE ? (uint)(value) : 0), site)

// A mark's *steps* are the barriers of its sub-group since the last one of its group.
KERNLIT_INLINE kernlit_cell kernlit_next_step(KERNLIT_CONTEXT, kernlit_cell mark, ulong site) {
    kernlit_cell steps = kernlit->state[KERNLIT_STEP_MASK];
    if ((mark & steps) != steps) return mark + (steps & -steps);
    kernlit_go_blind(kernlit, site);
    return mark;
}

KERNLIT_INLINE void kernlit_step(KERNLIT_CONTEXT, uint fences, ulong site) {
    if (!KERNLIT_CHECKS_RACES || !KERNLIT_ACTIVE) return;
    fences = kernlit_fence(kernlit, fences);
    if (fences & CLK_LOCAL_MEM_FENCE) {
        kernlit->local_mark = kernlit_next_step(kernlit, kernlit->local_mark, site);
    }
    if (fences & CLK_GLOBAL_MEM_FENCE) {
        kernlit->global_mark = kernlit_next_step(kernlit, kernlit->global_mark, site);
    }
}

// Stands for `sub_group_barrier`. Shadows lie in global memory.
#define KERNLIT_SUB_GROUP_BARRIER(fences, site) ({ \
    sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \
    if (KERNLIT_CHECKS_RACES && KERNLIT_USES_ATOMICS && \
        sub_group_any(kernlit->doubts & KERNLIT_HAS_ACQUIRED)) { \
        kernlit->doubts |= KERNLIT_HAS_ACQUIRED; \
    } \
    kernlit_step(kernlit, fences, site); })
