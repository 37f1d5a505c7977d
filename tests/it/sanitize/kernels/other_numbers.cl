// The numbers that not every device has.

#include "prelude.h"
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

KERNEL(doubles_and_halves) {
    // finds doubles_and_halves: converts 2147483648.5 to `int`
    out[ID] = (int)(2147483639.5 + n + BUG) > 0;
    long long wide = n;
    out[ID] += -wide * 3 / (wide - 6) + 1LL;
    half2 pair;
    pair.x = 119.5f + n + BUG;
    // finds doubles_and_halves: converts 128.5 to `char`
    out[ID] += (char)pair.x;
    // finds doubles_and_halves: converts 128.5 to `char`
    out[ID] += convert_char2(pair.xx).y;
    if (!BUG) pair.y = 1;
    // finds doubles_and_halves: from the private variable `pair`
    out[ID] += fabs(pair).y * 2 / pair.x > 0;
}
