// The checks that stand before an access. Each says whether it may be carried out.

// Two arguments of `kernlit_access`: the pointer that is used, and its alignment.
#define KERNLIT_THROUGH(pointer) kernlit_address(pointer), __alignof__(__typeof__(*(pointer)))
#define KERNLIT_DIRECTLY 1, 1

#define KERNLIT_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// The mode of an access that an earlier check has refused.
#define KERNLIT_IS_REFUSED 0

// A large program makes its accesses through such functions. They cannot know of a packed struct.
#define KERNLIT_DEFINE_READ(name, space, type) \
    typedef type __attribute__((aligned(1))) kernlit_loose_##name; \
    KERNLIT_APART type kernlit_read_##name(bool is_allowed, const volatile space void *from) { \
        return is_allowed ? *(const volatile space kernlit_loose_##name *)from : (type)0; \
    }
#define KERNLIT_DEFINE_WRITE(name, space, type) \
    KERNLIT_APART void kernlit_write_##name(bool is_allowed, volatile space void *to, \
                                            type value) { \
        if (is_allowed) *(volatile space kernlit_loose_##name *)to = value; \
    }

KERNLIT_CHECK bool kernlit_index(KERNLIT_CONTEXT, long index, ulong count, ulong site) {
    if ((ulong)index < count) return true;
    return kernlit_refuse(kernlit, site, KERNLIT_BAD_INDEX, index, count, 0, 0, 0);
}

// The flags of an object that forbid an access with this mode.
KERNLIT_INLINE uint kernlit_forbidding(uint mode) {
    bool reads = (mode & KERNLIT_READ) || ((mode & KERNLIT_ATOMIC) && !(mode & KERNLIT_ONLY_STORES));
    return (reads ? KERNLIT_IS_WRITE_ONLY : 0) | (mode & KERNLIT_WRITE ? KERNLIT_IS_READ_ONLY : 0);
}

// `value` is as for `kernlit_track`.
KERNLIT_CHECK bool kernlit_access(KERNLIT_CONTEXT, kernlit_object object, ulong address,
                                  ulong size, ulong pointer, ulong alignment, ulong site,
                                  uint mode, ulong value) {
    if (mode == KERNLIT_IS_REFUSED) return false;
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
    // One branch serves both checks, since each adds to the time of the build.
    bool is_forbidden = KERNLIT_CHECKS_FLAGS && (facts & kernlit_forbidding(mode));
    if (offset >= (is_forbidden ? 0 : offsets)) {
        uint fault = KERNLIT_ID(facts) > KERNLIT_LITERAL_ID ? KERNLIT_OUTSIDE : KERNLIT_STRAY;
        return kernlit_refuse(kernlit, site, offset < offsets ? KERNLIT_FORBIDDEN : fault, facts,
                              offset, size, KERNLIT_SIZE(object), pointer);
    }
    if (KERNLIT_CHECKS_ALIGN && (pointer & (alignment - 1)) != 0 &&
        kernlit->state[KERNLIT_REFUSES_MISALIGNED] &&
        !kernlit_accepts(kernlit->state, KERNLIT_ID(facts), KERNLIT_MISALIGNED)) {
        return kernlit_refuse(kernlit, site, KERNLIT_MISALIGNED, facts,
                              pointer - KERNLIT_START(object), alignment, 0, 0);
    }
#if KERNLIT_CHECKS_RACES
    if (KERNLIT_SHADOW(object) != 0 && KERNLIT_SPACE(facts) != KERNLIT_PRIVATE) {
        kernlit_watch(kernlit, object, offset, size, mode, value, site);
    }
#endif
    return true;
}
