// Asynchronous copies and their events.
//
// No copy reaches the driver, so an event is just its number, from 1. A work-item knows of the last
// 64 whether they are *pending*, which means that nothing has waited for them.

#define event_t uint
#define KERNLIT_EVENT_BIT(event) (1ul << (event) % KERNLIT_MOST_EVENTS)

KERNLIT_INLINE bool kernlit_is_pending(ulong event, uint events, ulong pending) {
    bool is_recent = event != 0 && event <= events && events - event < KERNLIT_MOST_EVENTS;
    return is_recent && (pending & KERNLIT_EVENT_BIT(event));
}

// Where the site of the first copy with this event is kept.
KERNLIT_INLINE volatile __global ulong *kernlit_site_of(KERNLIT_CONTEXT, uint event) {
    kernlit_words group = kernlit_words_of_group(kernlit->state, kernlit->item);
    return (volatile __global ulong *)group + KERNLIT_EVENTS_AT + event % KERNLIT_MOST_EVENTS;
}

// The event of a copy that was `given` this one.
KERNLIT_INLINE uint kernlit_start_copy(KERNLIT_CONTEXT, uint given, ulong site) {
    if (!KERNLIT_ACTIVE || kernlit_is_pending(given, kernlit->events, kernlit->pending)) {
        return given;
    }
    uint event = ++kernlit->events;
    if (kernlit->pending & KERNLIT_EVENT_BIT(event)) {
        kernlit_log(kernlit->state, 0, site, KERNLIT_TOO_MANY_EVENTS, 0, 0, 0, 0, 0);
    }
    kernlit->pending |= KERNLIT_EVENT_BIT(event);
    *kernlit_site_of(kernlit, event) = site;
    if (KERNLIT_CHECKS_RACES) kernlit_check_room(kernlit, site);
    return event;
}

KERNLIT_INLINE void kernlit_wait_for(KERNLIT_CONTEXT, uint event) {
    if (kernlit_is_pending(event, kernlit->events, kernlit->pending)) {
        kernlit->pending &= ~KERNLIT_EVENT_BIT(event);
    }
}

// The last step of a kernel with copies.
KERNLIT_INLINE void kernlit_end(KERNLIT_CONTEXT) {
    for (uint slot = 0; slot < KERNLIT_MOST_EVENTS && kernlit->pending >> slot != 0; slot++) {
        if (!(kernlit->pending >> slot & 1)) continue;
        ulong site = *kernlit_site_of(kernlit, slot);
        kernlit_log(kernlit->state, kernlit->item, site, KERNLIT_NOT_AWAITED, 0, 0, 0, 0, 0);
    }
}

// The work-items of a group share a copy out among themselves.
KERNLIT_INLINE size_t kernlit_first_to_copy(void) {
    size_t row = get_local_id(1) + get_local_size(1) * get_local_id(2);
    return get_local_id(0) + get_local_size(0) * row;
}

KERNLIT_INLINE size_t kernlit_copiers(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}
