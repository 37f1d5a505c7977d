// Each way in which an unset value can travel. A kernel has several bugs, since each kernel takes
// time to build.

#include "prelude.h"

// The twins set what the bugs leave unset.
#define SET(place, value) if (!BUG) place = value

typedef struct { char tag; int value; } padded;
typedef struct { padded inner; int2 pair; } nested;
typedef union { int whole[2]; short halves[4]; } word;

KERNEL(unset_variables) {
    int sum, flag, at, choice, rounds, few[2] = {1, 2};
    global int *target;
    SET(sum, 0); SET(flag, 1); SET(at, 1); SET(choice, 0); SET(rounds, 1); SET(target, out + ID);
    for (int step = 0; step < 2; step++) sum += in[step];
    // finds unset_variables: writes an unset value to global memory, from the private variable `sum`
    out[ID] = 2 * sum;
    // finds unset_variables: branches on an unset value, from the private variable `flag`
    if (flag) out[ID]++;
    // finds unset_variables: uses an unset value as an address, from the private variable `at`
    out[ID] += few[at];
    // finds unset_variables: as an address, from the private variable `target`
    *target += 1;
    // finds unset_variables: branches on an unset value, from the private variable `choice`
    switch (choice) { case 0: out[ID]++; }
    // finds unset_variables: branches on an unset value, from the private variable `rounds`
    while (rounds-- > 0) out[ID]++;
    // finds unset_variables: branches on an unset value, from the private variable `flag`
    flag && out[ID]++;
    // finds unset_variables: from the private variable `flag`
    out[ID] += flag ? 1 : 2;
    // finds unset_variables: from the private variable `flag`
    out[ID] += n > 0 ? flag : 2;
    // finds unset_variables: from the private variable `flag`
    out[ID] += n > 0 && flag;
    // finds unset_variables: from the private variable `flag`
    out[ID] += min(n / (int)(float)flag, 3);
    for (int round = 0, last; round < 1; round++) {
        SET(last, 1);
        // finds unset_variables: from the private variable `last`
        out[ID] += last;
    }
    for (int round = 0; round < 2; round++) {
        int fresh;
        if (round == 0 || !BUG) fresh = 1;
        // finds unset_variables: from the private variable `fresh`
        out[ID] += fresh;
    }
    __auto_type inferred = at;
    // finds unset_variables: from the private variable `at`
    out[ID] += inferred;
    int itself = BUG ? itself + 1 : 1;
    // finds unset_variables: from the private variable `itself`
    out[ID] += itself;
    // finds unset_variables: from the private variable `within`
    out[ID] += ({ int within; SET(within, 1); within; });
}

int same(int value) { return value; }
padded tagged(int tag) { padded made; made.tag = tag; SET(made.value, 1); return made; }
int value_of(padded given) { return given.value; }
void give(int *to, bool is_given) { if (is_given) *to = 1; }
// finds unset_in_memory: in a function that is called
void put(global int *to, int value) { *to += value; }
void hand_on(global int *to, int value) { put(to, value); }

KERNEL(unset_in_memory) {
    int few[4], result, lone, other;
    for (int at = 0; at < 4 - BUG; at++) few[at] = at;
    SET(lone, 1); SET(other, 1);
    // finds unset_in_memory: from the private variable `few`
    out[ID] = few[LOCAL_ID];
    give(&result, !BUG);
    // finds unset_in_memory: from the private variable `result`
    out[ID] += result;
    // finds unset_in_memory: from the private variable `lone`
    out[ID] += same(lone);
    hand_on(out + ID, lone);
    // finds unset_in_memory: from the private variable `made`
    out[ID] += tagged(1).value;
    // finds unset_in_memory: from the private variable `made`
    out[ID] += value_of(tagged(1));
    nested first, second;
    first.inner.tag = first.pair.x = 1;
    SET(first.inner.value, 1); SET(first.pair.y, 1);
    second = first;
    // finds unset_in_memory: from the private variable `first`
    out[ID] += second.pair.y;
    word both;
    both.whole[0] = 1;
    // finds unset_in_memory: from the private variable `both`
    out[ID] += both.halves[1 + BUG];
    int listed[2] = {1, other};
    // finds unset_in_memory: from the private variable `other`
    out[ID] += listed[1];
    padded named = {.value = other, .tag = 1};
    // finds unset_in_memory: from the private variable `other`
    out[ID] += named.value;
    int *stored[2];
    stored[0] = few + 3;
    SET(stored[1], few);
    // finds unset_in_memory: from the private variable `few`
    out[ID] += *stored[0];
    // finds unset_in_memory: as an address, from the private variable `stored`
    out[ID] += *stored[1];
}

typedef struct { int first, second; } two;

KERNEL(unset_part_of_a_store) {
    two fields;
    int2 lanes;
    fields.first = lanes.x = 1;
    SET(fields.second, 2); SET(lanes.y, 2);
    // finds unset_part_of_a_store: to global memory, from the private variable `fields`
    if (ID == 0) *(global two *)out = fields;
    // finds unset_part_of_a_store: to global memory, from the private variable `lanes`
    if (ID == 0) ((global int2 *)out)[1] = lanes;
    // finds unset_part_of_a_store: to global memory, from the private variable `lanes`
    if (ID == 0) vstore2(lanes, 2, out);
}

KERNEL(unset_lanes) {
    int4 part;
    part.xz = (int2)(1, 2);
    part.w = 3;
    SET(part.y, 4);
    // finds unset_lanes: from the private variable `part`
    out[ID] = part.wzy.z;
    // finds unset_lanes: from the private variable `part`
    out[ID] += part[LOCAL_ID];
    // finds unset_lanes: from the private variable `part`
    out[ID] += ((int8)(0, part, part.xxx)).s2;
    // finds unset_lanes: from the private variable `part`
    out[ID] += abs(part).lo.y;
    // finds unset_lanes: from the private variable `part`
    out[ID] += select((int4)0, part, (uint4)(0, 1u << 31, 0, 0)).y;
    // finds unset_lanes: from the private variable `part`
    out[ID] += ((int4)(0, -1, 0, 0) ? part : 0).y;
    // finds unset_lanes: from the private variable `part`
    out[ID] += shuffle2((int4)0, part, (uint2)(0, 5)).y;
    // finds unset_lanes: from the private variable `part`
    out[ID] += as_short8(part).s3;
    // finds unset_lanes: from the private variable `part`
    out[ID] += any(part);
    int2 braced = {part.x, part.y}, rows[2];
    // finds unset_lanes: from the private variable `part`
    out[ID] += braced.y;
    rows[1].yx = part.xy;
    // finds unset_lanes: from the private variable `part`
    out[ID] += rows[1].x;
    int spilled[4];
    vstore4(part, 0, spilled);
    // finds unset_lanes: from the private variable `part`
    out[ID] += vload2(0, spilled).y;
    float angle, cosine;
    SET(angle, 0);
    sincos(angle, &cosine);
    // finds unset_lanes: from the private variable `angle`
    out[ID] += cosine > 0.5f;
    // finds unset_lanes: from the private variable `part`
    atomic_add(out + ID, part.y);
    // finds unset_lanes: as an address, from the private variable `part`
    out[ID] += vload2(part.y, in).x;
}

int after_a_barrier(int value) { LOCAL_BARRIER; return value; }

KERNEL(unset_across_barriers) {
    local int count, never[4];
    local padded shared[1];
    int own, flag;
    SET(own, 1); SET(flag, 1); SET(never[LOCAL_ID], 1);
    scratch[LOCAL_ID] = own;
    if (LOCAL_ID == 0) { shared->tag = 1; SET(shared->value, 1); SET(count, 0); }
    LOCAL_BARRIER;
    // finds unset_across_barriers: from the private variable `own`
    out[ID] = scratch[3 - LOCAL_ID];
    // finds unset_across_barriers: from a part of the local `never` that no work-item has written
    out[ID] += same(never[3 - LOCAL_ID]);
    padded copy = *shared;
    // finds unset_across_barriers: from a part of the local `shared`
    out[ID] += copy.value;
    // finds unset_across_barriers: from a part of the local `count`
    out[ID] += atomic_inc(&count) < 4;
    // finds unset_across_barriers: from the private variable `own`
    out[ID] += after_a_barrier(own);
    // finds unset_across_barriers: branches on an unset value, from the private variable `flag`
    if (flag) LOCAL_BARRIER;
}
