// Values that are only partly set, and arithmetic near its limits. None of it may draw a finding.

#include "prelude.h"
#pragma clang diagnostic ignored "-Wuninitialized"

typedef struct { char tag; int value; } padded;
typedef struct { char tag; global const int *from; float3 place; } cursor;
typedef struct { char tag; union { int whole; char first; }; padded rows[2]; } unnamed;
typedef int row[3];
typedef enum { FIRST = 1, SECOND } order;
typedef int own_vector __attribute__((ext_vector_type(4)));

cursor start_of(global const int *from) { cursor made; made.from = from; return made; }
int first_of(int first, int second) { return first; }
int2 half_set(int value) { int2 made; made.x = value; return made; }
void fill(row all) { for (int at = 0; at < 3; at++) all[at] = at; }

KERNEL(partly_set_vectors) {
    int4 part, rows[2];
    int unset;
    part.xyz = (int3)(1, 2, ID);
    rows[1].lo = part.xy;
    rows[1][2] = 5;
    out[ID] = (part * 2).z + part[ID % 3] + part.hi[n - 8] + rows[1].xxy.z + rows[1].hi[n - 8];
    out[ID] += all(as_int3(part)) + as_short8(part).s1 + half_set(ID).x + max(part, 0).even.y;
    out[ID] += all(select(part, (int4)1, (uint4)(0, 0, 0, 1u << 31))) + select(unset, 1, 2);
    out[ID] += all((int4)(-1, -1, -1, 0) ? part : 0) + all((int4)(1, 1, 1, 0) && part);
    out[ID] += all(shuffle(part, (uint2)(2, 0))) + all(((int8)(part, unset, part.xyz)).s0567);
    out[ID] += (int)cross(convert_float4(part), (float4)1).w + ((fabs((float2)n) > 0) + 1).y;
    int4 turned = part = part.wzyx;
    out[ID] += turned.w;
    int3 three;
    three.x = three.y = three.z = n;
    own_vector own;
    own.x = 1;
    out[ID] += all(three) + own.x;
    global const int2 *pairs = (global const int2 *)in;
    global const float2 *reals = (global const float2 *)in;
    out[ID] += pairs[ID].xxy.z + pairs[ID].xxy[n - 8] + (-pairs[ID].xxy / pairs[0].yyx).x;
    out[ID] += convert_int3(reals[ID].xxy).x + (n ? pairs[ID].xx : pairs[0].yy).x * 2;
}

KERNEL(partly_set_structs) {
    padded first, second;
    first.value = ID;
    second = first;
    unnamed odd, copy;
    odd.first = 1;
    odd.rows[1] = second;
    copy = odd;
    out[ID] = copy.first + copy.rows[1].value + start_of(in).from[ID];
    int unset;
    padded listed = {unset, 2}, all[3] = {first, first};
    const int fixed[2] = {unset, ID};
    out[ID] += listed.value + all[1].value + all[2].tag + fixed[1];
}

KERNEL(padding_in_global_memory) {
    padded made;
    made.tag = 1;
    made.value = 2;
    unnamed odd;
    odd.tag = odd.first = 1;
    odd.rows[0] = odd.rows[1] = made;
    if (ID != 0) return;
    *(global unnamed *)out = odd;
    ((global padded *)out)[3] = made;
    for (int at = 0; at < 8; at++) out[at] = at;
}

KERNEL(dropped_values) {
    int unset, few[2], loaded = scratch[LOCAL_ID], dropped = few[1] / n + (int)(float)unset;
    out[ID] = (n > 0 ? 1 : loaded) + (n < 0 && unset) + (n > 0 || dropped) + first_of(1, unset);
    out[ID] += sizeof(unset) + (unset, 1);
    dropped = 2;
    scratch[LOCAL_ID] = unset;
    scratch[LOCAL_ID] = dropped;
    LOCAL_BARRIER;
    out[ID] += scratch[3 - LOCAL_ID];
    for (int round = 0; round < 2; round++) {
        int2 zeros = {};
        out[ID] += zeros.x;
        zeros = unset;
    }
}

KERNEL(kinds_of_declarations) {
    const int tile = 4, tiles = tile * 2 / 4;
    int few[tile / tiles + 1], *last = few + 2, **indirect = &last;
    row table[2], *rows = table;
    volatile int seen;
    global int *nowhere = 0, *somewhere;
    const void *untyped[2];
    bool flag;
    order which;
    size_t size;
    **indirect = seen = flag = size = which = SECOND;
    somewhere = nowhere = out;
    untyped[1] = few;
    fill(table[1]);
    if (n == 8) goto later;
    int skipped, passed[2];
later:
    skipped = passed[1] = 3;
    switch (n) {
        int within;
    case tile * tiles: within = 1; somewhere[ID] = within;
    }
    uint bytes;
    for (int at = 0; at < 4; at++) ((uchar *)&bytes)[at] = at;
    float whole;
    fract(2.5f, &whole);
    __auto_type inferred = ((const int *)untyped[1])[2];
    out[ID] += inferred + rows[1][2] + seen + flag + size + which + skipped + passed[1] + bytes;
    out[ID] += whole;
}

KERNEL(defined_arithmetic) {
    char small = 127;
    char4 lanes = 1;
    bool flag = 1e30f * n;
    order which = FIRST;
    uint hash = UINT_MAX;
    size_t size = 0;
    small++, lanes++, flag++, which++, size--;
    small *= 100;
    hash = -(hash * hash + hash);
    out[ID] = small + (-lanes).x + flag + which * which / which + hash + size / 2 % 7;
    out[ID] += (n << 31 >> 31) + (n << n * 5) + (short)SHRT_MIN / (short)(7 - n);
    out[ID] += convert_char_sat(1e30f * n) + (uint)(-0.99f / n) + (1.0f / (n - 7) > 0);
    out[ID] += (in + ID - in) * 2 + (n == 8 ? 0 : n / (n - 8)) + (as_uint(-fabs(n - 8.0f)) > 1u << 31);
    out[ID] += abs(n) * UINT_MAX % 5 + mad24(1, 1, INT_MAX - 1) % 5 + (get_global_id(0) - 9) % 5;
}
