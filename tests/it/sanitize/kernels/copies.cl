#include "prelude.h"

#define COPY async_work_group_copy
#define OWN_OUT (out + ID / 4 * 4)

KERNEL(two_buffers) {
    local int tiles[2][4];
    event_t events[2];
    events[0] = COPY(tiles[0], in, 4, 0);
    for (int round = 0; round < 4; round++) {
        int now = round % 2;
        if (round < 3) events[!now] = COPY(tiles[!now], in + 4 * round + 4, 4, 0);
        wait_group_events(1, events + now);
        // finds two_buffers: a copy lasts until `wait_group_events` is given its event
        out[ID] += tiles[now ^ (BUG && round == 1)][3 - LOCAL_ID];
        LOCAL_BARRIER;
    }
}

KERNEL(chained) {
    event_t done = 0;
    // finds chained: one copy writes it, and another writes it too
    for (int at = 0; at < 4; at += 2) done = COPY(scratch + at / (1 + BUG), in + at, 2, done);
    wait_group_events(1, &done);
    out[ID] = scratch[LOCAL_ID % 3];
}

KERNEL(one_event_of_two) {
    event_t events[2] = {COPY(scratch, in, 2, 0), COPY(scratch + 2, in, 2, 0)};
    // finds one_event_of_two: ends without waiting for an asynchronous copy [barriers]
    wait_group_events(2 - BUG, events);
    out[ID] = scratch[LOCAL_ID / 2];
}

KERNEL(many_events_in_turn) {
    for (int round = 0; round < 70; round++) {
        event_t done = COPY(scratch, in + round % 8, 4, 0);
        wait_group_events(1, &done);
        out[ID] += scratch[3 - LOCAL_ID];
        // finds many_events_in_turn: a copy writes it, and a work-item reads it
        if (!BUG || round != 68) LOCAL_BARRIER;
    }
}

event_t save(global int *to, local const int *from) { return COPY(to, from, 4, 0); }

KERNEL(source_is_reused) {
    scratch[LOCAL_ID] = in[ID];
    LOCAL_BARRIER;
    event_t done = save(OWN_OUT, scratch);
    // finds source_is_reused: one work-item writes it, and a copy reads it
    LOCAL_BARRIER;
    if (BUG) scratch[LOCAL_ID] = 0;
    wait_group_events(1, &done);
    scratch[LOCAL_ID] = out[ID ^ 1];
}

KERNEL(unset_source) {
    if (LOCAL_ID < 4 - BUG) scratch[LOCAL_ID] = in[ID];
    LOCAL_BARRIER;
    // finds unset_source: that no work-item has written
    event_t done = save(OWN_OUT, scratch);
    wait_group_events(1, &done);
}

KERNEL(short_list) {
    event_t done = COPY(scratch, in, 4, 0);
    // finds short_list: reads out of bounds: done[1]
    wait_group_events(1 + BUG, &done);
    out[ID] = scratch[LOCAL_ID];
}

KERNEL(sources_differ) {
    // finds sources_differ: different sources in the items of one group
    event_t done = COPY(scratch, in + (BUG ? ID : ID / 4), 4, 0);
    wait_group_events(1, &done);
    out[ID] = scratch[LOCAL_ID];
}

KERNEL(events_differ) {
    event_t events[2] = {COPY(scratch, in, 2, 0), COPY(scratch + 2, in, 2, 0)};
    int first = BUG ? ID % 2 : ID / 4;
    // finds events_differ: different events
    wait_group_events(1, events + first);
    wait_group_events(1, events + !first);
    out[ID] = scratch[LOCAL_ID];
}

// finds structs_with_an_unset_field: from a part of the local `all`
KERNEL(structs_with_an_unset_field) {
    local struct { char tag; int value; } all[2];
    if (LOCAL_ID < 2) all[LOCAL_ID].tag = 1;
    if (LOCAL_ID < 2 - BUG) all[LOCAL_ID].value = ID;
    LOCAL_BARRIER;
    event_t done = async_work_group_copy(out + 4 * get_group_id(0), (local int *)all, 4, 0);
    wait_group_events(1, &done);
    if (LOCAL_ID % 2 == 0) out[ID] = 0;
}
