/*!
# PoCL 7.1 moves a read of local memory past a barrier, to where another item has written anew.
[test]
global_size: 16
local_size: 8
arg_in:  raw     buffer ushort[16] random range 100 4000
arg_in:  dark    buffer ushort[8] random range 0 200
arg_in:  gain    buffer ushort[8] random range 200 320
arg_in:  options uint 3
arg_in:  least   uint 100
arg_in:  limit   uint 3
arg_out: cleaned buffer uint[16] 1084 1668 2396 2777 2726 1838 936 859 \
    820 1222 2688 2713 1769 2583 2925 1684
arg_in:  peaks   buffer uint2[6] repeat 0
arg_out: peaks   buffer uint2[6] {54 1918} {0 0} {0 0} {41 1893} \
    {92 2105} {0 0}
arg_out: summary buffer uint4[2] {859 2777 14284 1} {820 2925 16404 2}
!*/
// Finds the peaks in the scans of a rotating sensor. One group takes one scan, whose bins form a
// ring, and lists its peaks in the order of their bins.
#define BINS 8
#define GAIN_BITS 8
#define FULL_WELL 4095u
#define FRACTION 16

#define REMOVE_SPIKES 1u
#define SMOOTH 2u

#define BEFORE(bin) (((bin) + BINS - 1) % BINS)
#define AFTER(bin) (((bin) + 1) % BINS)
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)

typedef struct {
    uint before;
    uint here;
    uint after;
} window;

uint calibrate(uint reading, uint dark, uint gain) {
    uint signal = sub_sat(reading, dark);
    uint rounded = signal * gain + (1u << (GAIN_BITS - 1));
    return min(rounded >> GAIN_BITS, FULL_WELL);
}

window window_at(local const uint *ring, uint bin) {
    window near;
    near.before = ring[BEFORE(bin)];
    near.here = ring[bin];
    near.after = ring[AFTER(bin)];
    return near;
}

uint median(window near) {
    uint low = min(near.before, near.after);
    uint high = max(near.before, near.after);
    return clamp(near.here, low, high);
}

// A spike is more than twice as high as the middle one of its window.
uint without_spike(window near) {
    uint middle = median(near);
    return near.here > 2 * middle ? middle : near.here;
}

// Gives each item what the item `from` holds.
uint exchange(local uint *ring, uint bin, uint value, uint from) {
    ring[bin] = value;
    SYNC();
    uint theirs = ring[from];
    SYNC();
    return theirs;
}

// Of a level top, only the first bin counts.
bool is_peak(window near, uint threshold) {
    if (near.here < threshold)
        return false;
    return near.here > near.before && near.here >= near.after;
}

// Where the parabola through the window has its top, in fractions of a bin.
uint refined_position(window near, uint bin) {
    int slope = (int)near.after - (int)near.before;
    int bend = 2 * (int)near.here - (int)near.before - (int)near.after;
    int shift = bend > 0 ? slope * FRACTION / (2 * bend) : 0;
    int turn = BINS * FRACTION;
    return ((int)bin * FRACTION + shift + turn) % turn;
}

// The least, the greatest and the sum.
uint4 measure(local const uint *ring) {
    uint4 found = (uint4)(FULL_WELL, 0, 0, 0);
    for (uint bin = 0; bin < BINS; bin++) {
        found.x = min(found.x, ring[bin]);
        found.y = max(found.y, ring[bin]);
        found.z += ring[bin];
    }
    return found;
}

uint count_below(local const uint *marks, uint end) {
    uint count = 0;
    for (uint bin = 0; bin < end; bin++)
        count += marks[bin];
    return count;
}

kernel void find_peaks(global const ushort *raw, constant ushort *dark, constant ushort *gain,
                       uint options, uint least, uint limit, global uint *cleaned,
                       global uint2 *peaks, global uint4 *summary) {
    local uint ring[BINS];
    local uint marks[BINS];
    uint bin = get_local_id(0);
    uint scan = get_group_id(0);
    uint index = get_global_id(0);

    uint value = calibrate(raw[index], dark[bin], gain[bin]);

    if (options & REMOVE_SPIKES) {
        ring[bin] = value;
        SYNC();
        value = without_spike(window_at(ring, bin));
        SYNC();
    }

    if (options & SMOOTH) {
        uint pair = value + exchange(ring, bin, value, AFTER(bin));
        value = (pair + exchange(ring, bin, pair, BEFORE(bin)) + 2) / 4;
    }

    ring[bin] = value;
    SYNC();
    cleaned[index] = value;

    window near = window_at(ring, bin);
    uint4 levels = measure(ring);
    uint threshold = max(levels.z / BINS, levels.x + least);
    bool found = is_peak(near, threshold);
    marks[bin] = found;
    SYNC();

    uint slot = count_below(marks, bin);
    if (found && slot < limit) {
        uint height = value - levels.x;
        peaks[scan * limit + slot] = (uint2)(refined_position(near, bin), height);
    }
    if (bin == BINS - 1) {
        levels.w = min(slot + found, limit);
        summary[scan] = levels;
    }
}
