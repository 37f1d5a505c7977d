#include "prelude.h"

typedef struct { int values[3]; int after; } record;
typedef struct { global const int *data; } view;
constant int primes[4] = {2, 3, 5, 7};

KERNEL(dropped_read) {
    // finds dropped_read: reads out of bounds: in[16], but `in` has 16 elements [bounds]
    int unused = in[ID + 8 + BUG];
    out[ID] = 1;
}

KERNEL(far_write) {
    // finds far_write: writes out of bounds: out[1099511627776], but `out` has 8 elements
    out[ID == 0 && BUG ? 1L << 40 : ID] = 1;
}

KERNEL(before_the_start) {
    // finds before_the_start: reads out of bounds: in[-1], but
    out[ID] = *(in + ID - BUG);
}

// The address is a good one, but it was not made from `out`.
KERNEL(into_another_buffer) {
    global const int *there = BUG ? out + (in - out) : in;
    // finds into_another_buffer: but `out` has 8 elements
    out[ID] = there[ID];
}

KERNEL(update) {
    // finds update: updates out of bounds: out[8], but
    out[ID + BUG] += 2;
}

KERNEL(constant_table) {
    // finds constant_table: primes[4], but `primes` has 4 elements
    out[ID] = primes[LOCAL_ID + BUG];
}

KERNEL(local_argument) {
    // finds local_argument: writes out of bounds: scratch[4], but `scratch` has 4 elements
    scratch[LOCAL_ID + BUG] = ID;
    out[ID] = 1;
}

KERNEL(row_of_a_tile) {
    local int tile[4][4];
    for (int column = 0; column < 4 + (BUG && LOCAL_ID == 0); column++)
        // finds row_of_a_tile: tile[...][4], but `tile[...]` has 4 elements
        tile[LOCAL_ID][column] = column;
    LOCAL_BARRIER;
    out[ID] = tile[3 - LOCAL_ID][LOCAL_ID];
}

KERNEL(member) {
    record it = {{1, 2, 3}, 4};
    // finds member: it.values[3], but `it.values` has 3 elements
    out[ID] = it.values[ID % (3 + BUG)];
}

KERNEL(arrow) {
    global const record *last = (global const record *)in + 3 + BUG;
    // finds arrow: reads out of bounds: in[19], but
    out[ID] = last->after;
}

int sum(const int *values, int count) {
    int total = 0;
    // finds private_through_a_helper: few[2], but `few` has 2 elements
    while (count--) total += *values++;
    return total;
}

KERNEL(private_through_a_helper) {
    int few[2] = {ID, 1};
    out[ID] = sum(few, 2 + BUG);
}

global const int *second_half(global const int *all) { return all + 8; }

KERNEL(returned_pointer) {
    // finds returned_pointer: in[16], but
    out[ID] = second_half(in)[ID + BUG];
}

KERNEL(chosen_pointer) {
    int small[2] = {1, 2}, large[4] = {3, 4, 5, 6};
    int *chosen = ID % 2 ? small : large;
    // finds chosen_pointer: small[2], but
    out[ID] = chosen[1 + BUG];
}

KERNEL(pointer_in_a_struct) {
    view it = {in + 8};
    // finds pointer_in_a_struct: in[16], but
    out[ID] = it.data[ID + BUG];
}

KERNEL(pointer_through_an_integer) {
    global const int *rebuilt = (global const int *)(size_t)in;
    // finds pointer_through_an_integer: in[16], but
    out[ID] = rebuilt[ID + 8 + BUG];
}

KERNEL(null_pointer) {
    global const int *maybe = BUG && ID == 3 ? 0 : in;
    // finds null_pointer: reads through a null pointer
    out[ID] = maybe[1];
}

int second(global const int *all) {
    // finds null_argument: reads through a null pointer
    return *(all + 1);
}

KERNEL(null_argument) { out[ID] = BUG && ID == 3 ? second(0) : second(in); }

KERNEL(null_in_a_struct) {
    view it = {0};
    if (!BUG || ID != 3) it.data = in;
    // finds null_in_a_struct: reads through a null pointer
    out[ID] = it.data[1];
}

KERNEL(unset_pointer) {
    global const int *from;
    if (!BUG || ID != 3) from = in;
    // finds unset_pointer: uses an unset value as an address
    out[ID] = from[1];
}

KERNEL(vector_load) {
    // finds vector_load: in[13] to in[16], but
    out[ID] = vload4(3, in + BUG).x;
}

KERNEL(vector_store) {
    // finds vector_store: writes out of bounds: out[6] to out[8], but
    if (ID == 0) vstore3((int3)(1, 2, 3), 1 + BUG, out);
}

KERNEL(half_load) {
    // finds half_load: reads out of bounds: in[16], but
    out[ID] = vload_half(31 + BUG, (global const half *)in) == 0;
}

KERNEL(atomic) {
    // finds atomic: atomically accesses out of bounds: out[8], but
    atomic_inc(out + 7 + BUG);
}

KERNEL(second_result) {
    int exponents[2] = {0, 0};
    // finds second_result: writes out of bounds: exponents[2], but
    frexp(8.0f + ID, exponents + 1 + BUG);
    out[ID] = exponents[1];
}

KERNEL(copy) {
    // finds copy: reads out of bounds: in[16], but
    event_t done = async_work_group_copy(scratch, in + 12 + BUG, 4, 0);
    wait_group_events(1, &done);
    out[ID] = scratch[LOCAL_ID];
}

KERNEL(strided_copy) {
    // finds strided_copy: reads out of bounds: in[18], but
    event_t done = async_work_group_strided_copy(scratch, in, 4, 5 + BUG, 0);
    wait_group_events(1, &done);
    out[ID] = scratch[LOCAL_ID];
}

// A refused read gives 0, so this search would never end.
KERNEL(endless_search) {
    int at = 0;
    // finds endless_search: in[16], but
    while (in[at] != 16 + BUG) at++;
    out[ID] = at;
}

KERNEL(misaligned) {
    // finds misaligned: at byte 4 of `in` through a pointer that is not aligned to 16 bytes [align]
    out[ID] = ((global const int4 *)(in + BUG))->y;
}

KERNEL(misaligned_scalar) {
    // finds misaligned_scalar: at byte 2 of `in` through a pointer that is not aligned to 4 bytes
    out[ID] = vload2(0, (global const int *)((global const char *)in + 2 * BUG)).x;
}
