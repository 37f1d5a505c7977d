/*!
# The kernel that `mutants.py speed` measures. It blesses a copy first.
[test]
name: a small picture with margins
global_size: 24 12
local_size: 8 4
arg_in:  raw      buffer ushort[5 + 23 * 10] random range 0 4095
arg_in:  offset   int 5
arg_in:  pitch    int 23
arg_in:  width    int 21
arg_in:  height   int 10
arg_in:  black    float 300
arg_in:  white    float 3900
arg_in:  balance  float4 1.9 1.0 1.4 0.85
arg_in:  vignette float 0.35
arg_in:  curve    buffer float[17] random range 0 1
arg_out: out      buffer float4[21 * 10] ? tolerance 1e-4
!*/
// Develops a raw picture: it fills in the colours that the sensor lacks, and applies a tone curve.

#define CURVE_STEPS 16

int mirrored(int at, int size) {
    if (at < 0) return -at;
    if (at >= size) return 2 * size - 2 - at;
    return at;
}

float sample(global const ushort *raw, int2 size, int pitch, int x, int y, float2 range) {
    float value = raw[mirrored(y, size.y) * pitch + mirrored(x, size.x)];
    return clamp((value - range.x) / (range.y - range.x), 0.0f, 1.0f);
}

float toned(global const float *curve, float value) {
    float place = clamp(value, 0.0f, 1.0f) * CURVE_STEPS;
    int below = min((int)floor(place), CURVE_STEPS - 1);
    float rest = place - below;
    return curve[below] * (1.0f - rest) + curve[below + 1] * rest;
}

float encoded(float linear) {
    if (linear <= 0.05f) return 4.5f * linear;
    return 1.1f * sqrt(linear) - 0.02f;
}

float dither(uint x, uint y) {
    uint bits = x * 73u + y * 151u;
    bits ^= bits << 3;
    bits += bits >> 5;
    return ((bits & 15) - 7.5f) / 255.0f;
}

kernel void develop(global const ushort *raw, int offset, int pitch, int width, int height,
                    float black, float white, float4 balance, float vignette,
                    global const float *curve, global float4 *out) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    int2 size = (int2)(width, height);
    float2 range = (float2)(black, white);
    float near[3][3];
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            near[row][column] = sample(raw + offset, size, pitch, x + column - 1, y + row - 1, range);

    float across = 0.5f * (near[1][0] + near[1][2]);
    float along = 0.5f * (near[0][1] + near[2][1]);
    float corners = 0.25f * (near[0][0] + near[0][2] + near[2][0] + near[2][2]);
    float own = near[1][1];
    bool is_even_row = y % 2 == 0, is_even_column = (x & 1) == 0;
    float3 colour;
    if (is_even_row == is_even_column) {
        float change_across = fabs(near[1][0] - near[1][2]);
        float change_along = fabs(near[0][1] - near[2][1]);
        float green = change_across < change_along ? across : along;
        colour = is_even_row ? (float3)(own, green, corners) : (float3)(corners, green, own);
    } else {
        colour = is_even_row ? (float3)(across, own, along) : (float3)(along, own, across);
    }

    float2 from_centre = (float2)(x, y) / convert_float2(size) - 0.5f;
    float gain = balance.w + vignette * dot(from_centre, from_centre);
    colour *= balance.xyz * gain;
    float brightness = 0.21f * colour.x + 0.72f * colour.y + 0.07f * colour.z;
    colour *= toned(curve, brightness) / (brightness + 0.01f);
    float grey = (colour.x + colour.y + colour.z) / 3.0f;
    colour = grey + 1.2f * (colour - grey);
    float3 shown = (float3)(encoded(colour.x), encoded(colour.y), encoded(colour.z));
    out[y * width + x] = (float4)(shown + dither(x, y), brightness);
}
