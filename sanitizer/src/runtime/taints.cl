// Follows the values that nothing has set, up to where they are used.
//
// A value's *taint* is 0 if all of it is set. Otherwise its low half has a bit for each unset lane,
// and its high half says at which site the value came from. An unset scalar has all 16 bits, so
// that it can meet a vector. The lanes of a struct are up to 16 equal *slices* of its bytes.
//
// A plain variable keeps its taint in a second one. Other private variables and local memory have a
// shadow with one `ushort` for each grain: the high half of its taint, or one of these two numbers.

#define KERNLIT_NEVER_WRITTEN 0
#define KERNLIT_SET 1

#define KERNLIT_ALL_LANES 0xffffu
#define KERNLIT_FIRST_LANES(count) ((1u << (count)) - 1)

KERNLIT_INLINE uint kernlit_either(uint a, uint b) {
    return (a > b ? a : b) | ((a | b) & KERNLIT_ALL_LANES);
}

KERNLIT_INLINE uint kernlit_among(uint taint, uint lanes) {
    return taint & lanes & KERNLIT_ALL_LANES ? taint & (lanes | ~KERNLIT_ALL_LANES) : 0;
}

// All lanes are unset if one is.
KERNLIT_INLINE uint kernlit_spread(uint taint) { return taint ? taint | KERNLIT_ALL_LANES : 0; }

// Only so many lanes of a taint, in another place.
KERNLIT_INLINE uint kernlit_moved(uint taint, uint from, uint count, uint to) {
    uint lanes = taint >> from & KERNLIT_FIRST_LANES(count);
    return lanes ? (taint & ~KERNLIT_ALL_LANES) | lanes << to : 0;
}

// The taint of the same bytes as another number of lanes.
KERNLIT_INLINE uint kernlit_regrouped(uint taint, uint from, uint to) {
    if (from == to) return taint;
    uint result = 0;
    for (uint lane = 0; lane < to; lane++) {
        uint covered = KERNLIT_FIRST_LANES(from > to ? from / to : 1) << lane * from / to;
        if (taint & covered) result |= (taint & ~KERNLIT_ALL_LANES) | 1u << lane;
    }
    return to == 1 ? kernlit_spread(result) : result;
}

// A *choice* has the lanes for which a condition holds in its low half, and the others above.
#define KERNLIT_SCALAR_CHOICE(condition) ((condition) ? KERNLIT_ALL_LANES : ~KERNLIT_ALL_LANES)
#define KERNLIT_CHOICE(condition) ({ \
    KERNLIT_IN_LANES(condition) kernlit_x = {condition}; \
    uint kernlit_choice = 0; \
    KERNLIT_EACH_LANE(condition) { \
        bool kernlit_sign = kernlit_x.lanes[kernlit_lane] >> (KERNLIT_LANE_BITS(condition) - 1); \
        kernlit_choice |= (kernlit_sign ? 1u : 0x10000u) << kernlit_lane; \
    } \
    KERNLIT_WIDTH(condition) == 1 ? KERNLIT_SCALAR_CHOICE(kernlit_x.lanes[0] != 0) \
                                  : kernlit_choice; })

KERNLIT_INLINE uint kernlit_chosen(uint choice, uint then, uint otherwise) {
    return kernlit_either(kernlit_among(then, choice), kernlit_among(otherwise, choice >> 16));
}

// The taint of `shuffle2` of two vectors with `width` lanes.
#define KERNLIT_SHUFFLED(first, second, width, mask) ({ \
    KERNLIT_IN_LANES(mask) kernlit_x = {mask}; \
    uint kernlit_taint = 0; \
    KERNLIT_EACH_LANE(mask) { \
        uint kernlit_from = kernlit_x.lanes[kernlit_lane]; \
        kernlit_taint = kernlit_either(kernlit_taint, kernlit_moved( \
            kernlit_from & (width) ? (second) : (first), kernlit_from % (width), 1, \
            kernlit_lane)); \
    } \
    kernlit_taint; })

// The size of a struct's slices, which are whole numbers of its smallest scalar.
#define KERNLIT_SLICE(size, scalar) (((size) + 16 * (scalar) - 1) / (16 * (scalar)) * (scalar))

// The slices that these bytes of a struct lie in.
KERNLIT_INLINE uint kernlit_slices(uint offset, uint size, uint slice) {
    return KERNLIT_FIRST_LANES((offset + size + slice - 1) / slice) & ~0u << offset / slice;
}

KERNLIT_INLINE bool kernlit_overlap(uint start, uint size, uint other_start, uint other_size) {
    return start < other_start + other_size && other_start < start + size;
}

// The taint of a field with `count` lanes, from that of its struct.
KERNLIT_INLINE uint kernlit_field(uint taint, uint offset, uint lane_size, uint count, uint slice) {
    uint result = 0;
    for (uint lane = 0; lane < count; lane++) {
        uint slices = kernlit_slices(offset + lane * lane_size, lane_size, slice);
        if ((taint & slices) == slices) result |= (taint & ~KERNLIT_ALL_LANES) | 1u << lane;
    }
    return count == 1 ? kernlit_spread(result) : result;
}

// The taint of what comes unset from the object with this id, at this site.
KERNLIT_INLINE uint kernlit_unset(KERNLIT_STATE, uint id, ulong site) {
    if (kernlit_accepts(kernlit_state, id, KERNLIT_UNSET)) return 0;
    uint source = KERNLIT_NUMBER(site) + KERNLIT_FIRST_SOURCE;
    return (source < 0xffff ? source : 0xffff) << 16 | KERNLIT_ALL_LANES;
}

// The taint of what a function has just returned.
KERNLIT_INLINE uint kernlit_take_returned(KERNLIT_CONTEXT) {
    if (!KERNLIT_ACTIVE) return 0;
    uint taint = kernlit->returned_taint;
    kernlit->returned_taint = 0;
    return taint;
}

// Says whether a value may be used.
KERNLIT_CHECK bool kernlit_use(KERNLIT_CONTEXT, uint taint, ulong site) {
    if (taint == 0 || !KERNLIT_ACTIVE) return true;
    return kernlit_refuse(kernlit, site, KERNLIT_UNSET, taint >> 16, taint & 0xffff, 0, 0, 0);
}

// A value goes where its taint cannot follow.
KERNLIT_CHECK void kernlit_lose(KERNLIT_CONTEXT, uint taint, ulong site) {
    if (taint == 0 || !KERNLIT_ACTIVE) return;
    kernlit_log(kernlit->state, 0, site, KERNLIT_LOST_TAINT, 0, 0, 0, 0, 0);
}

// A value's *shape* is its size, that of its lanes, the lanes that are meant, and whether it is a
// struct. A slice may hold padding, so it is unset only if all of it is.
#define KERNLIT_SHAPE uint size, uint lane_size, uint lanes, bool is_struct
#define KERNLIT_SAME_SHAPE size, lane_size, lanes, is_struct
#define KERNLIT_EACH_MEANT_LANE \
    for (uint lane = 0; lane * lane_size < size; lane++) if (lanes >> lane & 1)
#define KERNLIT_LANE_START (offset + lane * lane_size)
#define KERNLIT_LANE_SIZE \
    (size - lane * lane_size < lane_size ? size - lane * lane_size : lane_size)
#define KERNLIT_EACH_GRAIN \
    for (uint step = 0, at = KERNLIT_LANE_START >> grain; \
         step <= (KERNLIT_LANE_SIZE - 1) >> grain; step++, at++)

// A grain counts as set once a part of it is.
#define KERNLIT_DEFINE_SHADOW(manner, space, load, store) \
    manner uint load(space ushort *shadow, uint grain, uint offset, KERNLIT_SHAPE) { \
        uint taint = 0; \
        KERNLIT_EACH_MEANT_LANE { \
            uint source = 0; \
            bool is_any_set = false, is_any_unset = false; \
            KERNLIT_EACH_GRAIN { \
                uint own = shadow[at]; \
                is_any_set |= own == KERNLIT_SET; \
                is_any_unset |= own != KERNLIT_SET; \
                if (own != KERNLIT_SET) source = own; \
            } \
            if (is_struct ? !is_any_set : is_any_unset) { \
                taint = kernlit_either(taint, source << 16 | 1u << lane); \
            } \
        } \
        return size == lane_size ? kernlit_spread(taint) : taint; \
    } \
    manner void store(space ushort *shadow, uint grain, uint offset, KERNLIT_SHAPE, \
                             uint taint) { \
        KERNLIT_EACH_MEANT_LANE { \
            bool is_unset = taint >> lane & 1; \
            if (is_unset && lane_size >> grain == 0) continue; \
            KERNLIT_EACH_GRAIN shadow[at] = is_unset ? taint >> 16 : KERNLIT_SET; \
        } \
    }

KERNLIT_DEFINE_SHADOW(KERNLIT_CHECK, __private, kernlit_load_private, kernlit_store_private)
KERNLIT_DEFINE_SHADOW(KERNLIT_APART, __global, kernlit_load_local, kernlit_store_local)

#define KERNLIT_GRAINS(variable, grain) ((sizeof(variable) + (1 << (grain)) - 1) >> (grain))
#define KERNLIT_PRIVATE_SHADOW(name) ((__private ushort *)name)
#define KERNLIT_OFFSET(part, whole) (uint)((__private char *)&(part) - (__private char *)&(whole))

// More declarators for the declaration of `variable`. They give it a shadow, and then run `start`.
// No statement could stand between two declarators, or in the first clause of a `for`. The shadow
// is an array of pointers, which suits any specifiers.
#define KERNLIT_WITH_SHADOW(variable, name, grain, start) \
    *name##_unit, \
    *name[2 * KERNLIT_GRAINS(variable, grain) / sizeof(name##_unit) + 1], \
    *name##_started = (start, (__typeof__(name##_unit))0)

KERNLIT_CHECK void kernlit_fill(__private ushort *shadow, uint grains, uint taint) {
    for (uint at = 0; at < grains; at++) shadow[at] = taint ? taint >> 16 : KERNLIT_SET;
}

// A private object has the address of its shadow plus 1, since that address may be 0.
KERNLIT_INLINE kernlit_object kernlit_shadowed(kernlit_object object, ulong shadow, uint grain) {
    return (kernlit_object)(object.xy, shadow + 1, KERNLIT_FACTS(object) | grain);
}

KERNLIT_INLINE __private ushort *kernlit_private_shadow(kernlit_object object) {
    return (__private ushort *)(size_t)(KERNLIT_SHADOW(object) - 1);
}

KERNLIT_INLINE __global ushort *kernlit_local_shadow(KERNLIT_STATE, kernlit_object object) {
    ulong first = KERNLIT_SHADOW(object) + kernlit_state[KERNLIT_LOCAL_TAINTS];
    return (__global ushort *)kernlit_state + first;
}

// Most accesses to local memory have lanes that are grains, and all of them set. Only that case is
// inlined, since the general one takes long to build.
KERNLIT_APART uint kernlit_load_any_local(KERNLIT_STATE, ulong item, __global ushort *shadow,
                                          ulong facts, uint offset, KERNLIT_SHAPE, ulong site) {
    uint taint = kernlit_load_local(shadow, KERNLIT_GRAIN(facts), offset, KERNLIT_SAME_SHAPE);
    if (taint == 0 || taint >> 16 != KERNLIT_NEVER_WRITTEN) return taint;
    offset += (31 - clz(taint & -taint)) * lane_size;
    taint = kernlit_among(kernlit_unset(kernlit_state, KERNLIT_ID(facts), site), taint);
    if (taint) kernlit_log(kernlit_state, item, site, KERNLIT_UNWRITTEN, facts, offset, 0, 0, 0);
    return taint;
}

KERNLIT_APART void kernlit_store_any_local(KERNLIT_STATE, __global ushort *shadow, ulong facts,
                                           uint offset, KERNLIT_SHAPE, uint taint, ulong site) {
    uint grain = KERNLIT_GRAIN(facts), parts = offset | (is_struct ? size : lane_size);
    if (lanes != 0 && parts & ((1 << grain) - 1)) {
        kernlit_log(kernlit_state, 0, site, KERNLIT_TOO_COARSE, facts, parts, 0, 0, 0);
    }
    kernlit_store_local(shadow, grain, offset, KERNLIT_SAME_SHAPE, taint);
}

// The object that holds an address. A private one may be gone by now, so it gets no shadow.
KERNLIT_INLINE kernlit_object kernlit_holder(KERNLIT_CONTEXT, kernlit_object object, ulong address,
                                             uint size) {
#if KERNLIT_LOOKS_UP
    if (KERNLIT_ID(KERNLIT_FACTS(object)) == KERNLIT_UNKNOWN_ID) {
        uint space = KERNLIT_SPACE(KERNLIT_FACTS(object));
        int entry = kernlit_entry_around(kernlit->memo, address, size, space);
        if (entry >= 0) object = vload4(0, kernlit->memo->objects[entry]);
        if (KERNLIT_SPACE(KERNLIT_FACTS(object)) == KERNLIT_PRIVATE) {
            object = KERNLIT_UNKNOWN_IN(KERNLIT_PRIVATE);
        }
    }
#endif
    return object;
}

// These two follow an access that has been allowed. `space` is that of its pointer.
KERNLIT_CHECK uint kernlit_load(KERNLIT_CONTEXT, uint space, kernlit_object object, ulong address,
                                KERNLIT_SHAPE, ulong site) {
    object = kernlit_holder(kernlit, object, address, size);
    ulong facts = KERNLIT_FACTS(object);
    uint offset = address - KERNLIT_START(object), grain = KERNLIT_GRAIN(facts);
    if (space == KERNLIT_ANY_SPACE) space = KERNLIT_SPACE(facts);
    if (KERNLIT_SHADOW(object) == 0) return 0;
    if (KERNLIT_TAINTS_PRIVATE && space == KERNLIT_PRIVATE) {
        return kernlit_load_private(kernlit_private_shadow(object), grain, offset,
                                    KERNLIT_SAME_SHAPE);
    }
    if (space != KERNLIT_LOCAL) return 0;
    __global ushort *shadow = kernlit_local_shadow(kernlit->state, object);
    bool is_set = lane_size == 1 << grain;
    if (is_set) KERNLIT_EACH_MEANT_LANE is_set &= shadow[offset / lane_size + lane] == KERNLIT_SET;
    if (is_set) return 0;
    return kernlit_load_any_local(kernlit->state, kernlit->item, shadow, facts, offset,
                                  KERNLIT_SAME_SHAPE, site);
}

// In global memory, the lanes that are `used` must be set.
KERNLIT_CHECK void kernlit_store(KERNLIT_CONTEXT, uint space, kernlit_object object, ulong address,
                                 KERNLIT_SHAPE, uint taint, uint used, ulong site) {
    object = kernlit_holder(kernlit, object, address, size);
    ulong facts = KERNLIT_FACTS(object);
    uint offset = address - KERNLIT_START(object), grain = KERNLIT_GRAIN(facts);
    if (space == KERNLIT_ANY_SPACE) space = KERNLIT_SPACE(facts);
    if (space == KERNLIT_GLOBAL) {
        kernlit_use(kernlit, kernlit_among(taint, used), site);
    } else if (space == KERNLIT_LOCAL) {
        if (KERNLIT_SHADOW(object) == 0) return;
        __global ushort *shadow = kernlit_local_shadow(kernlit->state, object);
        if (taint == 0 && lane_size == 1 << grain && offset % lane_size == 0) {
            KERNLIT_EACH_MEANT_LANE shadow[offset / lane_size + lane] = KERNLIT_SET;
        } else {
            kernlit_store_any_local(kernlit->state, shadow, facts, offset, KERNLIT_SAME_SHAPE,
                                    taint, site);
        }
    } else if (KERNLIT_TAINTS_PRIVATE && KERNLIT_SHADOW(object) != 0) {
        kernlit_store_private(kernlit_private_shadow(object), grain, offset, KERNLIT_SAME_SHAPE,
                              taint);
    } else if (KERNLIT_TAINTS_PRIVATE && KERNLIT_LOOKS_UP &&
               KERNLIT_ID(facts) == KERNLIT_UNKNOWN_ID) {
        kernlit_log(kernlit->state, 0, site, KERNLIT_UNTRACED, 0, 0, 0, 0, 0);
    } else {
        kernlit_lose(kernlit, kernlit_among(taint, used), site);
    }
}
