// The checks that stand before an access. Each says whether it may be carried out.

// Two arguments of `kernlit_access`: the pointer that is used, and its alignment.
#define KERNLIT_THROUGH(pointer) kernlit_address(pointer), __alignof__(__typeof__(*(pointer)))
#define KERNLIT_DIRECTLY 1, 1

#define KERNLIT_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

KERNLIT_CHECK bool kernlit_index(KERNLIT_CONTEXT, long index, ulong count, ulong site) {
    if ((ulong)index < count) return true;
    return kernlit_refuse(kernlit, site, KERNLIT_BAD_INDEX, index, count, 0, 0, 0);
}

// `value` is as for `kernlit_track`.
KERNLIT_CHECK bool kernlit_access(KERNLIT_CONTEXT, kernlit_object object, ulong address,
                                  ulong size, ulong pointer, ulong alignment, ulong site,
                                  uint mode, ulong value) {
#if KERNLIT_LOOKS_UP
    if (KERNLIT_ID(KERNLIT_FACTS(object)) == KERNLIT_UNKNOWN_ID) {
        uint space = KERNLIT_SPACE(KERNLIT_FACTS(object));
        int entry = kernlit_entry_around(kernlit->memo, address, size, space);
        // In these spaces every object is known, so an access that is in none is outside.
        bool knows_all =
            space == KERNLIT_LOCAL || (space == KERNLIT_GLOBAL && KERNLIT_KNOWS_GLOBALS);
        if (entry >= 0) {
            object = vload4(0, kernlit->memo->objects[entry]);
        } else if (!knows_all && !KERNLIT_ONLY_CONTAINS) {
            kernlit_log(kernlit->state, 0, site, KERNLIT_UNTRACED, 0, 0, 0, 0, 0);
            return true;
        }
    }
#endif
    ulong offset = address - KERNLIT_START(object), facts = KERNLIT_FACTS(object);
    ulong offsets = size <= KERNLIT_SIZE(object) ? KERNLIT_SIZE(object) - size + 1 : 0;
    if (offset >= offsets) {
        return kernlit_refuse(kernlit, site, KERNLIT_OUTSIDE, facts, offset, size,
                              KERNLIT_SIZE(object), pointer);
    }
    if (KERNLIT_CHECKS_ALIGN && (pointer & (alignment - 1)) != 0 &&
        kernlit->state[KERNLIT_REFUSES_MISALIGNED] &&
        !kernlit_accepts(kernlit->state, KERNLIT_ID(facts), KERNLIT_MISALIGNED)) {
        return kernlit_refuse(kernlit, site, KERNLIT_MISALIGNED, facts,
                              pointer - KERNLIT_START(object), alignment, 0, 0);
    }
#if KERNLIT_CHECKS_RACES
    if (KERNLIT_SHADOW(object) != 0 && KERNLIT_SPACE(facts) != KERNLIT_PRIVATE) {
        bool is_local = KERNLIT_SPACE(facts) == KERNLIT_LOCAL;
        kernlit_cell own = is_local ? kernlit->local_mark : kernlit->global_mark;
        own |= KERNLIT_NUMBER(site) + 1;
        uint use = mode & KERNLIT_WRITE ? KERNLIT_WRITE : KERNLIT_READ;
        uint in_phase = is_local && kernlit->trusts_phases ? KERNLIT_IN_PHASE : 0;
        if (in_phase && !(kernlit->uses_told & use)) {
            kernlit->uses_told |= use;
            kernlit_tell_use(kernlit->state, kernlit->item, own, use);
        }
        if (mode != KERNLIT_READ || !kernlit_needs_no_mark(kernlit, object, offset, size, own)) {
            kernlit_track(KERNLIT_TRACKER, KERNLIT_SHADOW(object), facts, offset, size, own,
                          mode | in_phase | kernlit->doubts, value, site);
        }
    }
#endif
    return true;
}
