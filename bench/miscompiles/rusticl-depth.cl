/*!
# rusticl's saturating conversion turns NaN into the least `int`, where OpenCL asks for 0.
[test]
global_size: 6 4
local_size: 2 2
arg_in:  depth buffer float[24] 1 1.25 1.5  1.5  nan nan  1    1.25 1.25 1.5 nan nan \
                                1 nan  1.25 1.75 2   2.5  0.75 1    1    6   2   2.25
arg_in:  size    int2 6 4
arg_in:  lens    float4 2.5 1.5 0.25 0.25
arg_in:  pose    buffer float4[3] 0 -1 0 0.5  1 0 0 -0.25  0 0 1 0.125
arg_in:  jump    float 1
arg_in:  far     float 4
arg_out: cells   buffer int4[24] {56 -56 72 893} {62 -46 88 435} \
    {68 -28 104 749} {68 -4 104 315} {0 0 0 0} {0 0 0 0} {40 -56 72 121} \
    {42 -46 88 684} {42 -26 88 250} {44 -4 104 813} {48 32 136 235} \
    {0 0 0 0} {24 -56 72 370} {24 -40 72 957} {22 -26 88 499} {18 -2 120 17} \
    {16 32 136 733} {12 84 168 653} {14 -46 56 209} {8 -40 72 185} \
    {8 -24 72 772} {-64 16 264 178} {-16 32 136 210} {-22 74 152 588}
arg_out: quality buffer uchar[24] 49 81 81 49 32 0 65 113 113 97 82 32 \
    65 130 117 117 101 49 33 65 69 89 85 49
!*/
// Turns a depth camera's picture into the cells of a grid in the room. A hole in the picture is
// NaN. One that cannot be filled goes to cell 0, which the caller throws away.
#define CELLS_PER_METRE 64.0f
#define MIN_SUPPORT 4
#define BRICK_BITS 4
#define INSIDE(at, size) ((at).x >= 0 && (at).y >= 0 && (at).x < (size).x && (at).y < (size).y)

enum { MEASURED = 1, FILLED = 2, ON_EDGE = 4, TOO_FAR = 8 };

typedef struct {
    float nearest;
    float farthest;
    int count;
} patch;

float depth_at(global const float *depth, int2 at, int2 size) {
    return INSIDE(at, size) ? depth[at.y * size.x + at.x] : NAN;
}

patch look_around(global const float *depth, int2 centre, int2 size) {
    patch seen = {INFINITY, 0.0f, 0};
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            if (dx == 0 && dy == 0)
                continue;
            float value = depth_at(depth, centre + (int2)(dx, dy), size);
            if (isnan(value))
                continue;
            seen.nearest = fmin(seen.nearest, value);
            seen.farthest = fmax(seen.farthest, value);
            seen.count++;
        }
    }
    return seen;
}

// The lens gives the picture's centre, and the inverses of the focal lengths.
float4 unproject(int2 at, float z, float4 lens) {
    float2 ray = (convert_float2(at) - lens.xy) * lens.zw;
    return (float4)(ray * z, z, 1.0f);
}

float along(float4 row, float4 point) {
    return row.x * point.x + row.y * point.y + row.z * point.z + row.w * point.w;
}

int to_cell(float metres) {
    return convert_int_sat_rtn(metres * CELLS_PER_METRE);
}

// Cells that lie in one brick share a bucket.
int bucket_of(int4 cell) {
    uint4 brick = as_uint4(cell >> BRICK_BITS);
    uint key = brick.x * 7919u + brick.y * 104729u + brick.z * 1299709u;
    return key % 1021u;
}

kernel void depth_to_cells(global const float *depth, int2 size, float4 lens,
                           constant float4 *pose, float jump, float far, global int4 *cells,
                           global uchar *quality) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (!INSIDE(at, size))
        return;

    float z = depth_at(depth, at, size);
    patch around = look_around(depth, at, size);
    bool is_flat = around.farthest - around.nearest <= jump;
    uint flags = 0;
    if (!isnan(z)) {
        flags |= MEASURED;
    } else if (around.count >= MIN_SUPPORT && is_flat) {
        z = 0.5f * (around.nearest + around.farthest);
        flags |= FILLED;
    }
    if (!is_flat)
        flags |= ON_EDGE;
    if (z > far) {
        z = far;
        flags |= TOO_FAR;
    }

    float4 point = unproject(at, z, lens);
    int4 cell = 0;
    cell.x = to_cell(along(pose[0], point));
    cell.y = to_cell(along(pose[1], point));
    cell.z = to_cell(along(pose[2], point));
    cell.w = bucket_of(cell);

    int index = at.y * size.x + at.x;
    cells[index] = cell;
    quality[index] = flags | around.count << 4;
}
