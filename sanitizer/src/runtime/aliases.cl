// Finds a broken promise of `restrict`. A launch that is given one buffer for such a parameter and
// for another has one more plane of cells for that. An image that is made from a buffer counts as
// `restrict`.

#if KERNLIT_CHECKS_RACES

// The parameters that a buffer's grain was used through. A pixel has its last writer there.
#define KERNLIT_USERS KERNLIT_CELLS
#define KERNLIT_BY_RESTRICT (1u << KERNLIT_USER_BITS)
#define KERNLIT_WRITTEN (2u << KERNLIT_USER_BITS)

// Notes that a grain is accessed through the parameter with these facts. If that breaks a promise
// of `restrict`, it gives a bit for each other parameter that was used, and else 0.
KERNLIT_INLINE uint kernlit_other_users(kernlit_cells users, ulong facts, bool writes) {
    uint bit = 1u << KERNLIT_ID(facts) % KERNLIT_USER_BITS;
    uint own = bit | (facts & KERNLIT_IS_RESTRICT ? KERNLIT_BY_RESTRICT : 0);
    own |= writes ? KERNLIT_WRITTEN : 0;
    uint all = atomic_or((volatile __global uint *)users, own) | own;
    bool has_promise = (all & KERNLIT_BY_RESTRICT) && (all & KERNLIT_WRITTEN);
    return has_promise ? all & (KERNLIT_BY_RESTRICT - 1) & ~bit : 0;
}

#endif
