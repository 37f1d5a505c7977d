// Code that looks suspicious or is hard to rewrite, and must draw no finding.

#include "prelude.h"

typedef struct { char tag; int value; } padded;
typedef struct { int count; int values[1]; } open_ended;
typedef struct __attribute__((packed)) { char tag; int value; } tight;
typedef struct node { struct node *next; int value; } node;
typedef union { float real; uint bits; uchar bytes[4]; } word;
enum { FIRST = 1, SECOND };
constant char greeting[] = "hello";

KERNEL(one_past_the_end) {
    for (global const int *at = in, *end = &in[16]; at != end; at++) out[ID] += *at;
}

KERNEL(not_evaluated) {
    out[ID] = sizeof(in[100]) + sizeof *(out + 100);
    out[ID] += (ID > 100 && in[100]) + (ID < 100 ? 1 : in[100]);
}

KERNEL(negative_index) {
    global const int *middle = in + 8, *outside = in - 100;
    out[ID] = middle[-ID] + outside[100 + ID] + ID[in];
}

KERNEL(components_of_one_vector) {
    local int4 shared;
    if (LOCAL_ID == 0) shared.x = 1;
    if (LOCAL_ID == 1) shared.yw = (int2)(2, 4);
    if (LOCAL_ID == 2) shared.hi.s0 = 3;
    LOCAL_BARRIER;
    out[ID] = shared.x + shared.wzy.y + shared.odd.y;
}

KERNEL(vector_of_three) {
    local int3 triples[4];
    triples[LOCAL_ID].xy = (int2)(ID, 2);
    triples[LOCAL_ID].z = 3;
    int3 copy = triples[LOCAL_ID];
    out[ID] = copy.x + copy.z + vload3(0, in + 13).z;
}

KERNEL(padded_struct) {
    local padded all[4];
    all[LOCAL_ID].tag = 1;
    all[LOCAL_ID].value = ID;
    LOCAL_BARRIER;
    padded copy = all[3 - LOCAL_ID];
    out[ID] = copy.tag + copy.value;
}

KERNEL(packed_struct) {
    global const tight *all = (global const tight *)in;
    out[ID] = all[ID].value;
}

KERNEL(array_at_the_end_of_a_struct) {
    out[ID] = ((global const open_ended *)in)->values[ID];
}

KERNEL(table_as_one_row) {
    int table[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    int *flat = &table[0][0], (*rows)[4] = table;
    out[ID] = flat[ID] + rows[ID / 4][ID % 4];
}

KERNEL(side_effects_happen_once) {
    int at = 0, few[4] = {0};
    global const int *from = in;
    few[at++] = *from++;
    few[at++] += *++from;
    few[few[0]]++;
    out[ID] = few[0] + 10 * few[1] + 100 * at + 1000 * (int)(from - in);
}

KERNEL(linked_list) {
    node last = {0, 3}, middle = {&last, 2}, first = {.value = ID, .next = &middle};
    for (node *at = &first; at; at = at->next) out[ID] += at->value;
}

void advance(global const int **cursor) { *cursor += 2; }

KERNEL(pointer_to_a_pointer) {
    global const int *cursor = in, *rows[2] = {in, in + 8};
    advance(&cursor);
    rows[1]++;
    out[ID] = cursor[ID] + rows[ID % 2][3];
}

KERNEL(unions_and_literals) {
    word it = {.real = 1.0f};
    out[ID] = it.bytes[3] + greeting[ID % 6] + "abc"[ID % 4] + ((int[]){4, 5})[ID % 2] + SECOND;
}

KERNEL(vector_literals) {
    int4 made = (int4)(in[0], vload2(1, in), in[ID]);
    made.xy = made.wz;
    out[ID] = ((int2)(in[1])).y + made.x + (made > 2 ? made : -made).w;
}

// OpenCL 1 has no atomic load, so the loop of a compare-and-swap starts with a plain read.
KERNEL(compare_and_swap_loop) {
    int seen;
    do seen = *(volatile global int *)out;
    while (atomic_cmpxchg(out, seen, seen + ID) != seen);
}

KERNEL(slots_from_a_counter) {
    local int count;
    if (LOCAL_ID == 0) count = 0;
    LOCAL_BARRIER;
    scratch[atomic_inc(&count)] = 2;
    LOCAL_BARRIER;
    out[ID] = scratch[LOCAL_ID] + count;
}

KERNEL(tree_reduction) {
    scratch[LOCAL_ID] = in[ID];
    for (int half_width = 2; half_width > 0; half_width /= 2) {
        LOCAL_BARRIER;
        if (LOCAL_ID < half_width) scratch[LOCAL_ID] += scratch[LOCAL_ID + half_width];
    }
    if (LOCAL_ID == 0) out[ID] = scratch[0];
}

KERNEL(whole_group_returns) {
    if (get_group_id(0) == 1) return;
    scratch[LOCAL_ID] = ID;
    LOCAL_BARRIER;
    if (LOCAL_ID == 0) return;
    out[ID] = scratch[LOCAL_ID - 1] + 1;
}

KERNEL(copy_there_and_back) {
    event_t done = async_work_group_copy(scratch, in + 4 * get_group_id(0), 4, 0);
    wait_group_events(1, &done);
    scratch[LOCAL_ID] *= 2;
    LOCAL_BARRIER;
    done = async_work_group_copy(out + 4 * get_group_id(0), scratch, 4, 0);
    wait_group_events(1, &done);
}

KERNEL(copies_in_two_buffers) {
    local int tiles[2][4];
    event_t done[2];
    int waited = 0;
    done[0] = async_work_group_copy(tiles[0], in, 4, 0);
    for (int at = 0; at < 4; at++) {
        wait_group_events(1, &done[waited++ % 2]);
        LOCAL_BARRIER;
        int next = (at + 1) % 2;
        if (at < 3) done[next] = async_work_group_copy(tiles[next], in + 4 * at + 4, 4, 0);
        out[ID] += tiles[at % 2][3 - LOCAL_ID] * waited;
    }
}

KERNEL(copy_of_padded_structs) {
    local padded all[2];
    if (LOCAL_ID < 2) all[LOCAL_ID].tag = all[LOCAL_ID].value = ID;
    LOCAL_BARRIER;
    event_t done = async_work_group_copy(out + 4 * get_group_id(0), (local int *)all, 4, 0);
    wait_group_events(1, &done);
    if (LOCAL_ID % 2 == 0) out[ID] = 0;
}

KERNEL(array_and_pointer_in_one_declaration) {
    local int tile[4], *own = tile + LOCAL_ID;
    *own = ID;
    out[ID] = *own;
}

typedef int own_vector __attribute__((ext_vector_type(4)));

KERNEL(components_of_an_own_vector) {
    local own_vector shared;
    if (LOCAL_ID == 0) shared.x = 1;
    if (LOCAL_ID == 1) shared.y = 2;
    LOCAL_BARRIER;
    out[ID] = shared.x + shared.y;
}

int after_a_barrier(int *value) {
    const int tile = 8, parts = 2, half_tile = tile / parts;
    int few[half_tile];
    LOCAL_BARRIER;
    few[0] = (*value)--;
    return few[0];
}

KERNEL(barriers_within_expressions) {
    int left = 1, more = 5;
    out[ID] = left && after_a_barrier(&left);
    int2 both = (int2)(after_a_barrier(&more), after_a_barrier(&left));
    out[ID] += 10 * both.x + both.y;
}

KERNEL(many_stored_pointers) {
    global const int *all[48];
    for (int at = 0; at < 48; at++) all[at] = in + at;
    local int late[4];
    local int *cursors[1] = {late + LOCAL_ID};
    *cursors[0] = *all[ID];
    out[ID] = late[LOCAL_ID];
}

KERNEL(jumps_without_barriers) {
    int at = 0;
again:
    switch (in[at] % 3) {
    case 0: out[ID] += 100; break;
    case 1: out[ID] += 10;
    default: out[ID]++;
    }
    if (++at <= ID) goto again;
}

KERNEL(calls_a_kernel) {
    negative_index(in, out, scratch, n);
    out[ID]++;
}

KERNEL(macros_of_the_driver) {
#if defined(__ENDIAN_LITTLE__) && __OPENCL_VERSION__ >= CL_VERSION_1_1 && INT_MAX > 0
    out[ID] = CHAR_BIT;
#else
#error "the driver's macros are not seen"
#endif
#ifdef cl_khr_fp64
    out[ID] += sizeof(double);
#endif
}

KERNEL(pointer_to_constants_that_starts_as_null) {
    const global int *base = 0;
    if (n > 0) base = in;
    const global int *copy = (base);
    out[ID] = copy[ID];
}
