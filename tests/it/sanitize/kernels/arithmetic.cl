// Arithmetic without a defined result. Each twin is the last value that has one.

#include "prelude.h"

// The compiler cannot know these.
#define ONE (n - 7)
#define STEP (BUG * ONE)

// finds divisions: in a function that is called
int ratio(int a, int b) { return a / b; }

KERNEL(divisions) {
    int divisor = 1 - STEP, least = INT_MIN + divisor, left = 7;
    // finds divisions: divides an integer by zero: 8 / 0
    out[ID] = n / divisor;
    // finds divisions: divides an integer by zero: 4294967295 % 0
    out[ID] += UINT_MAX % (uint)divisor;
    // finds divisions: divides the least `int` by -1: -2147483648 / (-1)
    out[ID] += least / -1 > 0;
    // finds divisions: divides the least `long` by -1
    out[ID] += (LONG_MIN + divisor) % -ONE;
    // finds divisions: divides an integer by zero: 6 / 0
    out[ID] += ((short4)(4, 5, 6, 7) / (short4)(1, 1, divisor, 1)).x;
    // finds divisions: divides an integer by zero: 4 / 0
    out[ID] += get_local_size(0) / min(divisor, 1);
    // finds divisions: divides an integer by zero: 7 / 0
    left /= divisor;
    // finds divisions: by zero
    out[ID] %= 100 * divisor;
    out[ID] += ratio(left, divisor);
    // finds divisions: gives `mul24` a factor beyond 24 bits: 8388608 * 1
    out[ID] += mul24(8388607 + STEP, ONE);
    // finds divisions: gives `mad24` a factor beyond 24 bits: 2 * 16777216
    out[ID] += mad24((uint2)2, (uint2)(1, 16777215 + STEP), (uint2)0).x;
    // finds divisions: gives `mul24` a factor beyond 24 bits: 1 * -8388609
    out[ID] += mul24(ONE, -8388608 - STEP);
    // finds divisions: gives `clamp` a lower bound that is above the upper one
    out[ID] += clamp(n, 0, -STEP);
    // finds divisions: gives `clamp` a lower bound
    out[ID] += clamp((float3)n, (float3)(0, 0, STEP), (float3)0).x;
    // finds divisions: gives `clamp` a lower bound
    out[ID] += clamp((uchar2)n, (uchar)(200 + STEP), (uchar)200).x;
}

// finds conversions: converts 256.5 to `uchar`
uchar truncated(float value) { return value; }
int given(uchar value) { return value; }

KERNEL(conversions) {
    float edge = 255.5f + STEP, below = -0.5f - STEP;
    // finds conversions: converts 256.5 to `uchar`, which cannot hold it
    out[ID] = (uchar)edge;
    // finds conversions: converts -1.5 to `uint`
    uint whole = below;
    // finds conversions: converts -1.5 to `uint`
    whole = fmin(below, 0);
    uint sum = 0;
    // finds conversions: converts -1.5 to `uint`
    sum += below;
    // finds conversions: converts 256.5 to `uchar`
    out[ID] += given(edge) + truncated(edge);
    // finds conversions: converts 256.5 to `uchar`
    uchar few[2] = {1, edge};
    // finds conversions: converts 256.5 to `uchar`
    struct { float real; uchar small; } fields = {edge, edge};
    // finds conversions: converts 256.5 to `uchar`
    out[ID] += ((uchar2)(1, edge)).x + few[0] + fields.small + (whole ^ sum);
    // finds conversions: converts 256.5 to `uchar`
    out[ID] += convert_uchar4((float4)(1, 2, edge, 3)).x;
    // finds conversions: converts 255.5 to `uchar`
    out[ID] += convert_uchar_rte(254.5f + STEP);
    // finds conversions: converts 255.25 to `uchar`
    out[ID] += convert_uchar_rtp(254.25f + STEP);
    // finds conversions: converts -0.5 to `uchar`
    out[ID] += convert_uchar_rtn(0.5f - STEP);
    // finds conversions: converts NaN to `int`
    out[ID] += (int)as_float(STEP * 0x7fc00000);
    // finds conversions: converts 2147483600.0 to `int`
    out[ID] += (int)(2147483520.0f + 128 * STEP) > 0;
    // finds conversions: converts -1.5 to
    size_t size = below;
    // finds conversions: converts inf to `int`
    out[ID] += size + (BUG ? (int)INFINITY : 0);
}

KERNEL(overflows) {
    int most = INT_MAX - 1 + STEP, least = -most - 1, rising = most, falling = least, few[1] = {most};
    // finds overflows: has a signed overflow: 2147483647 + 1 is 2147483648, which `int` cannot hold
    out[ID] = most + 1 > 0;
    // finds overflows: -2147483648 - 1 is -2147483649
    out[ID] += least - 1 < 0;
    // finds overflows: 65536 * 32768 is 2147483648
    out[ID] += 65536 * (32767 + STEP) > 0;
    // finds overflows: 0 - (-2147483648) is 2147483648
    out[ID] += -least > 0;
    // finds overflows: 2147483647 + 1
    rising++;
    // finds overflows: -2147483648 - 1
    --falling;
    // finds overflows: 2147483647 + 1
    few[0] += 1;
    // finds overflows: 46341 * 46341
    out[ID] += (ushort)(46340 + STEP) * (ushort)46341 > 0;
    // finds overflows: which `long` cannot hold
    out[ID] += (LONG_MAX - 1 + STEP) + 1 > 0;
    // finds overflows: 4294967296 * 2147483648 is 9223372036854775808
    out[ID] += (1L << 32) * (2147483647L + STEP) > 0;
    // finds overflows: 2147483647 + 1
    out[ID] += ((int3)(0, 0, most) + 1).x;
    // finds overflows: 0 - (-2147483648)
    out[ID] += (-(int2)(0, least)).x;
    // finds overflows: 2147483647 + 1
    out[ID] += max(most, 0) + min(n, 1) > 0;
    // finds overflows: 2147483647 + 1
    out[ID] += convert_int_sat(most) + as_int(1u) > 0;
    // finds overflows: 1 + 2147483647 is 2147483648
    out[ID] += mad24(ONE, 1, most) > 0;
    // finds overflows: -1 + (-2147483648) is -2147483649
    out[ID] += mad24((int2)(0, -1), (int2)1, (int2)least).x < 0;
    // finds overflows: 65536 * 32768 is 2147483648
    out[ID] += mul24(65536, 32767 + STEP) > 0;
    // finds overflows: 65536 * 32768 is 2147483648
    out[ID] += mad24(65536, 32767 + STEP, 0) > 0;
    // finds overflows: 1 + 2147483647 is 2147483648
    out[ID] += mad_hi(65536, 65536, most) > 0;
    // finds overflows: 1 + 9223372036854775807
    out[ID] += mad_hi((long3)(1L << 32), (long3)(1L << 32), (long3)(0, 0, LONG_MAX - 1 + STEP)).x > 0;
    out[ID] += mad24(65536u, 65536u * ONE, UINT_MAX) % 2 + mad_hi(UINT_MAX, UINT_MAX, (uint)most) % 2;
    out[ID] += mad_hi((char)127, (char)127, (char)(120 + n - ONE)) != 0;
    out[ID] += (rising > 0) + (falling < 0) + (few[0] > 0);
}

KERNEL(beside_an_unset_component) {
    float4 colour;
    int4 whole;
    colour.xyz = BUG ? 1e19f * n : n;
    whole.xy = BUG ? 70000 : n;
    // finds beside_an_unset_component: converts 8e19 to `int`
    out[ID] = convert_int4(colour).x;
    // finds beside_an_unset_component: 70000 * 70000
    out[ID] += (whole * whole).x;
}
