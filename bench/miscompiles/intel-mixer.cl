/*!
# Intel's vectorised `mad_sat` on `int` saturates sums that fit, if their terms differ in sign.
[test]
global_size: 16
local_size: 16
arg_in:  samples  buffer short[64] random
arg_in:  controls buffer int4[4] 30000 30000 0 0  8000 32000 128 1 \
                                 32000 20000 256 0  16000 16000 64 2
arg_in:  tracks   int 4
arg_in:  frames   int 16
arg_in:  knee     int 30000
arg_out: stereo   buffer short2[16] {-7435 10672} {-8713 16237} \
    {12972 7269} {-6152 21574} {14002 -27633} {-10723 -7167} {-24390 -8071} \
    {20067 -19156} {867 -30908} {-31638 -7962} {30244 25817} {9638 -22606} \
    {-18938 2015} {17900 8460} {22130 5175} {-23333 -23037}
arg_out: clipped  buffer uchar[16] 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
!*/
// Mixes mono tracks into stereo in fixed point, with fades, panning and a soft limit.
#define GAIN_BITS 15
#define PAN_RIGHT 256
#define FLAG_INVERT 1
#define FLAG_SMOOTH 2
#define SAMPLE(track, frame) samples[(track) * frames + (frame)]

typedef struct {
    int first_gain;
    int last_gain;
    int pan;
    int flags;
} strip;

strip read_strip(global const int4 *controls, int track) {
    int4 packed = controls[track];
    strip result = {packed.x, packed.y, packed.z, packed.w};
    return result;
}

int gain_at(const strip *track, int frame, int frames) {
    int change = track->last_gain - track->first_gain;
    int gain = track->first_gain + change * frame / frames;
    return track->flags & FLAG_INVERT ? -gain : gain;
}

int smoothed(global const short *samples, int track, int frame, int frames) {
    int before = SAMPLE(track, max(frame - 1, 0));
    int after = SAMPLE(track, min(frame + 1, frames - 1));
    return (before + 2 * SAMPLE(track, frame) + after) / 4;
}

// Above the knee, the level rises a quarter as fast.
int soft_limit(int level, int knee) {
    int size = abs(level);
    if (size <= knee)
        return level;
    size = knee + (size - knee) / 4;
    return level < 0 ? -size : size;
}

kernel void mix_tracks(global const short *samples, global const int4 *controls, int tracks,
                       int frames, int knee, global short2 *stereo, global uchar *clipped) {
    int frame = get_global_id(0);
    if (frame >= frames)
        return;

    int left = 0;
    int right = 0;
    for (int track = 0; track < tracks; track++) {
        strip settings = read_strip(controls, track);
        int gain = gain_at(&settings, frame, frames);
        if (gain == 0)
            continue;

        int value = SAMPLE(track, frame);
        if (settings.flags & FLAG_SMOOTH)
            value = smoothed(samples, track, frame, frames);

        int right_gain = gain * settings.pan / PAN_RIGHT;
        left = mad_sat(value, gain - right_gain, left);
        right = mad_sat(value, right_gain, right);
    }

    int2 level;
    level.x = soft_limit(left >> GAIN_BITS, knee);
    level.y = soft_limit(right >> GAIN_BITS, knee);
    short2 narrow = convert_short2_sat(level);
    stereo[frame] = narrow;
    clipped[frame] = (narrow.x != level.x) | (narrow.y != level.y) << 1;
}
