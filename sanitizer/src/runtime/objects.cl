// Describes objects, and finds the object of a pointer that has been in memory or an integer.

#define KERNLIT_UNKNOWN_IN(space) \
    ((kernlit_object)(0, 0, 0, KERNLIT_ABOUT(KERNLIT_UNKNOWN_ID, space, 0)))

KERNLIT_INLINE kernlit_object kernlit_object_at(ulong start, ulong size, ulong facts) {
    return (kernlit_object)(start, size, 0, facts);
}

// A compiler that sees arithmetic on a null pointer may drop that path, and the check with it.
#if KERNLIT_HAS_NULLS
#define KERNLIT_VEILED(pointer) \
    ((size_t)(pointer) != 0 ? (pointer) : (KERNLIT_TYPE(pointer))(size_t)kernlit->zero)
#else
#define KERNLIT_VEILED(pointer) pointer
#endif

#if KERNLIT_LOOKS_UP

KERNLIT_INLINE bool kernlit_is_in_space(ulong facts, uint space) {
    uint own = KERNLIT_SPACE(facts);
    return own == space || (space == KERNLIT_ANY_SPACE && own != KERNLIT_CONSTANT);
}

// Nothing is ever forgotten, so an entry cannot be taken for another object's. A value that has
// stood for two objects, such as the end of one and the start of the next, stands for neither.
KERNLIT_APART void kernlit_note(__private kernlit_memo *memo, ulong value, ulong start, ulong size,
                                ulong shadow, ulong facts, uint room) {
    bool is_known = KERNLIT_ID(facts) == KERNLIT_UNKNOWN_ID;
    for (uint at = 0; at < memo->count; at++) {
        __private ulong *other = memo->objects[at];
        if (memo->values[at] != value) continue;
        if (other[0] == start && other[1] == size && KERNLIT_ID(other[3]) == KERNLIT_ID(facts)) {
            // A function's variable has another shadow in each call.
            other[2] = shadow;
            is_known = true;
        } else {
            other[3] |= KERNLIT_IS_AMBIGUOUS;
            facts |= KERNLIT_IS_AMBIGUOUS;
        }
    }
    if (is_known || memo->count >= room) return;
    memo->values[memo->count] = value;
    vstore4((kernlit_object)(start, size, shadow, facts), 0, memo->objects[memo->count++]);
}

// The index of the entry for this pointer, or -1. Another item may have stored it as the end of
// some other object.
KERNLIT_APART int kernlit_entry_of(__private kernlit_memo *memo, ulong value, uint space) {
    int found = -1;
    for (uint at = 0; at < memo->count; at++) {
        __private ulong *object = memo->objects[at];
        if (!kernlit_is_in_space(object[3], space)) continue;
        bool is_noted = memo->values[at] == value;
        if (is_noted && !(object[3] & KERNLIT_IS_AMBIGUOUS)) found = at;
    }
    for (uint at = 0; found >= 0 && at < memo->count; at++) {
        __private ulong *other = memo->objects[at];
        bool ends_there = other[0] + other[1] == value && other[0] != memo->objects[found][0];
        if (ends_there && kernlit_is_in_space(other[3], space)) return -1;
    }
    return found;
}

// The index of an entry whose object holds these bytes, or -1.
KERNLIT_APART int kernlit_entry_around(__private kernlit_memo *memo, ulong address, ulong size,
                                       uint space) {
    for (uint at = 0; at < memo->count; at++) {
        __private ulong *object = memo->objects[at];
        bool holds = size <= object[1] && address - object[0] <= object[1] - size;
        if (holds && kernlit_is_in_space(object[3], space)) return at;
    }
    return -1;
}

KERNLIT_INLINE kernlit_object kernlit_recall(KERNLIT_CONTEXT, ulong value, uint space) {
    int entry = kernlit_entry_of(kernlit->memo, value, space);
    return entry < 0 ? KERNLIT_UNKNOWN_IN(space) : vload4(0, kernlit->memo->objects[entry]);
}

#endif

// `room` is how many entries the memo may have after it.
KERNLIT_INLINE void kernlit_enter(KERNLIT_CONTEXT, ulong value, kernlit_object object, uint room) {
#if KERNLIT_LOOKS_UP
    kernlit_note(kernlit->memo, value, KERNLIT_START(object), KERNLIT_SIZE(object),
                 KERNLIT_SHADOW(object), KERNLIT_FACTS(object), room);
#endif
}

// A stored pointer leaves room for the local variables that are still to be declared.
KERNLIT_INLINE void kernlit_remember(KERNLIT_CONTEXT, ulong value, kernlit_object object) {
    kernlit_enter(kernlit, value, object, KERNLIT_MEMO_ROOM - KERNLIT_MOST_LOCALS);
}

// What the host says of the kernel's argument with this index.
KERNLIT_INLINE __global ulong *kernlit_argument(KERNLIT_CONTEXT, uint index) {
    return kernlit->state + KERNLIT_ARGUMENTS + index * KERNLIT_ARGUMENT_WORDS;
}

KERNLIT_INLINE kernlit_object kernlit_buffer(KERNLIT_CONTEXT, uint index, ulong start,
                                             ulong facts) {
    __global ulong *given = kernlit_argument(kernlit, index);
#if KERNLIT_CHECKS_RACES
    kernlit_object object = (kernlit_object)(start, given[0], given[1], facts | given[2]);
#else
    ulong margin = KERNLIT_ONLY_CONTAINS && KERNLIT_SPACE(facts) == KERNLIT_GLOBAL ? given[3] : 0;
    kernlit_object object = kernlit_object_at(start - margin, given[0] + 2 * margin, facts | given[2]);
#endif
    kernlit_enter(kernlit, start, object, KERNLIT_MEMO_ROOM);
    return object;
}

// An image or a sampler. `images.cl` says what the fields mean.
KERNLIT_INLINE kernlit_object kernlit_opaque(KERNLIT_CONTEXT, uint index, ulong facts) {
    __global ulong *given = kernlit_argument(kernlit, index);
    return (kernlit_object)(given[3], given[0], given[1], facts | given[2]);
}

// Only the compiler knows the sizes of local variables. So each work-item hands out its group's
// shadow, in the same order as all the others, and tells the host if that is too small.
KERNLIT_INLINE kernlit_object kernlit_local(KERNLIT_CONTEXT, ulong start, ulong size, ulong facts,
                                            ulong site) {
    // PoCL moves local variables, and misses an address that has become a part of a constant
    // vector.
    start += kernlit->zero;
    kernlit_object object = kernlit_object_at(start, size, facts);
#if KERNLIT_CHECKS_RACES || KERNLIT_CHECKS_UNINIT
    uint grain = KERNLIT_GRAIN(kernlit->state[KERNLIT_LOCAL_GRAIN]);
    ulong first_cell = kernlit->local_shadow + (kernlit->local_bytes >> grain);
    kernlit->local_bytes += (size + KERNLIT_LARGEST_GRAIN - 1) & -KERNLIT_LARGEST_GRAIN;
    if (kernlit->local_bytes > kernlit->state[KERNLIT_LOCAL_BYTES]) {
        kernlit_log(kernlit->state, 0, site, KERNLIT_NEEDS_ROOM, kernlit->local_bytes, 0, 0, 0, 0);
    } else if (kernlit->local_shadow != 0) {
        object = (kernlit_object)(start, size, first_cell, facts | grain);
    }
#endif
    kernlit_enter(kernlit, start, object, KERNLIT_MEMO_ROOM);
    return object;
}
