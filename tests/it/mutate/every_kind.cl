/*!
[test]
global_size: 4 3
local_size: 2 3
arg_in:  in     buffer int[40] random range 1 50
arg_in:  offset int 3
arg_in:  pitch  int 5
arg_in:  scale  float2 0.5 3
arg_in:  count  buffer int[1] 0
arg_out: count  buffer int[1] 12
arg_out: out    buffer float[12] ?
!*/
// It has each kind of mutant, in the places that are hard to give a switch.
#define STEPS 2
#define NEAR(at) (in[(at) + offset] & 0x1f)

uchar larger(const uchar2 pair, const int first, const int second) {
    return as_uchar(max(pair.x, pair.y)) - first / second;
}

kernel void mixed(global const int *in, int offset, int pitch, float2 scale,
                  global int *count, global float *out) {
    local int row[3][2];
    int x = get_global_id(0), y = get_global_id(1), own = get_local_id(0);
    row[y][own] = NEAR(y * pitch + x);
    barrier(CLK_LOCAL_MEM_FENCE);
    float2 sum;
    sum = scale;
    for (int step = 0; step < STEPS; step++)
        sum.x += scale.y * row[y][own ^ step] + 0.25f;
    switch (x) {
    case 1: sum.x = -sum.x; break;
    default: sum.y *= larger((uchar2)(x, y), 7, 2);
    }
    out[y * 4 + x] = x > 0 && y != 1 ? sum.x : sum.y;
    if (own == 0) atomic_add(count, 2);
}
