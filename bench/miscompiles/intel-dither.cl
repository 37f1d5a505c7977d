/*!
# Intel's optimiser takes a wrong step between items for a sum of the global and the local id.
[test]
global_size: 32
local_size: 32
arg_in:  pixels buffer uchar4[32] random
arg_in:  curve  buffer ushort[17] expr i * i * 255
arg_in:  count  uint 32
arg_in:  frame  uint 7
arg_in:  bits   uint 3
arg_out: grey   buffer uchar[32] 0 72 36 0 0 0 72 72 109 0 0 36 0 0 36 \
    36 0 72 0 0 0 36 0 0 182 36 36 0 36 72 0 0
arg_out: errors buffer short[32] 2334 -2508 -6546 2317 5546 2278 -309 \
    1219 619 173 456 -7940 234 96 -8994 -5030 122 -5013 190 762 234 -7564 \
    4346 1609 -1189 -3091 -4369 1077 -3092 -10366 24 2451
!*/
// Turns a row of pixels into a few levels of grey, with noise that hides the steps.
#define KNOT_SHIFT 12
#define KNOT_MASK ((1u << KNOT_SHIFT) - 1)
#define FULL_SCALE 65535
#define NOISE_PITCH 28

uint luma(uchar4 pixel) {
    uint weighted = 54u * pixel.x + 183u * pixel.y + 19u * pixel.z;
    return weighted * pixel.w / 255;
}

// The curve has 17 knots, with straight lines between them.
uint apply_curve(constant ushort *curve, uint value) {
    uint knot = value >> KNOT_SHIFT;
    uint part = value & KNOT_MASK;
    uint low = curve[knot];
    uint high = curve[knot + 1];
    return low + ((high - low) * part >> KNOT_SHIFT);
}

uint scramble(uint state) {
    state *= 0x2f6b4a35u;
    state ^= state >> 14;
    state *= 0x51c3e9a7u;
    return state ^ (state >> 17);
}

// The sum of two even draws, which lies within one step of zero.
int triangular_noise(uint position, uint frame, int step) {
    uint draw = scramble(position ^ (frame << 20));
    int first = (draw & 0xffff) % step;
    int second = (draw >> 16) % step;
    return first - second;
}

kernel void dither(global const uchar4 *pixels, constant ushort *curve, uint count, uint frame,
                   uint bits, global uchar *grey, global short *errors) {
    uint x = get_global_id(0);
    uint lane = get_local_id(0);
    if (x >= count)
        return;

    int top = (1 << bits) - 1;
    int step = FULL_SCALE / top;
    int wanted = apply_curve(curve, luma(pixels[x]));

    // The noise is sheared within each group, so that it draws no columns.
    uint position = x * NOISE_PITCH - (lane + 1);
    int noisy = wanted + triangular_noise(position, frame, step);

    int level = clamp((noisy + step / 2) / step, 0, top);
    grey[x] = level * 255 / top;
    errors[x] = convert_short_sat(wanted - level * step);
}
