/*!
# rusticl misplaces the fields of a struct that holds a packed one, when it copies the whole.
[test]
global_size: 4
local_size: 2
arg_in:  frames   buffer uchar[216] random
arg_in:  previous buffer uint2[4] random
arg_in:  bands    buffer uint2[4] 2000 11  9000 17  30000 24  4294967295 39
arg_in:  key      uint4 271 828 182 845
arg_in:  meters   uint 4
arg_in:  each     uint 3
arg_in:  options  uint 7
arg_out: bills    buffer uint4[4] {18193527 0 678 23} \
    {57693559 0 493 27} {27645210 0 271 23} {55031323 0 438 27}
arg_out: health   buffer int4[4] {2344 458 -1 169} {2301 396 -9 163} \
    {2244 430 18 186} {2374 362 5 226}
arg_out: latest   buffer uint2[4] {502174 181} {862918 2} {538734 209} \
    {539170 107}
arg_in:  alarms   buffer uint[6] repeat 0
arg_out: alarms   buffer uint[6] 4 4 2 2 4 0
!*/
// Bills electricity meters from their radio frames. One work-item takes the frames of one meter
// in the order in which they came, and also keeps count of the faults that they show.
#define PHASES 3
#define BANDS 4
#define MINUTES_PER_DAY 1440u
#define NIGHT_ENDS 360u
#define NIGHT_BEGINS 1320u
#define COUNTER_MASK 0xfffffu
#define NOMINAL_DECIVOLTS 2300
#define CHECK_POLYNOMIAL 0x2f

#define DECRYPT 1u
#define NIGHT_RATE 2u
#define KEEP_DAMAGED 4u

#define FIELD(word, first, width) (((word) >> (first)) & ((1u << (width)) - 1))
#define BIT(n) (1u << (n))

enum alarm {
    ALARM_DAMAGED,
    ALARM_GAP,
    ALARM_SAG,
    ALARM_SWELL,
    ALARM_IMBALANCE,
    ALARM_BATTERY,
    ALARM_KINDS
};

// The bytes as the meter sends them.
typedef struct __attribute__((packed)) {
    ulong registers;
    uchar volts[PHASES];
    uchar sequence;
    uchar check;
} payload;

// The receiver adds its channel in front, and the time and the signal's strength behind.
typedef struct {
    uchar channel;
    payload body;
    ushort minute;
    char strength;
} frame;

typedef struct {
    uint counter;
    uint battery;
    int celsius;
    bool exports;
} reading;

typedef struct {
    uint counter;
    uint sequence;
    uint day_units;
    uint night_units;
    uint exported;
    uint lost;
    uint alarms;
} account;

typedef struct {
    int least;
    int greatest;
    int total;
    int count;
} spread;

void spread_clear(spread *values) {
    values->least = INT_MAX;
    values->greatest = INT_MIN;
    values->total = 0;
    values->count = 0;
}

void spread_add(spread *values, int value) {
    values->least = min(values->least, value);
    values->greatest = max(values->greatest, value);
    values->total += value;
    values->count++;
}

int spread_mean(const spread *values) {
    return values->count ? values->total / values->count : 0;
}

int spread_width(const spread *values) {
    return values->count ? values->greatest - values->least : 0;
}

uchar check_step(uchar state, uchar byte) {
    state ^= byte;
    for (int bit = 0; bit < 8; bit++) {
        bool carries = state & 0x80;
        state <<= 1;
        if (carries)
            state ^= CHECK_POLYNOMIAL;
    }
    return state;
}

bool is_intact(const frame *received) {
    uchar state = 0xff;
    for (int shift = 0; shift < 64; shift += 8)
        state = check_step(state, received->body.registers >> shift);
    for (int phase = 0; phase < PHASES; phase++)
        state = check_step(state, received->body.volts[phase]);
    state = check_step(state, received->body.sequence);
    return state == received->body.check;
}

ulong key_stream(uint4 key, uint meter, uint sequence) {
    uint left = meter ^ key.x;
    uint right = sequence ^ key.y;
    for (uint turn = 0; turn < 4; turn++) {
        left += rotate(right, 7u) ^ key.z;
        right ^= rotate(left, 19u) + key.w + turn;
    }
    return upsample(left, right);
}

reading unpack(ulong registers) {
    uint low = (uint)registers;
    uint high = (uint)(registers >> 32);
    reading result;
    result.counter = low & COUNTER_MASK;
    result.battery = FIELD(low, 20, 7);
    result.exports = FIELD(low, 27, 3) == 7;
    result.celsius = (int)FIELD(high, 0, 7) - 40;
    return result;
}

int decivolts(uchar code) {
    return NOMINAL_DECIVOLTS + 2 * ((int)code - 128);
}

uint supply_alarms(const frame *received, spread *voltage) {
    spread phases;
    spread_clear(&phases);
    for (int phase = 0; phase < PHASES; phase++) {
        int level = decivolts(received->body.volts[phase]);
        spread_add(&phases, level);
        spread_add(voltage, level);
    }

    uint alarms = 0;
    if (phases.least * 10 < NOMINAL_DECIVOLTS * 9)
        alarms |= BIT(ALARM_SAG);
    if (phases.greatest * 10 > NOMINAL_DECIVOLTS * 11)
        alarms |= BIT(ALARM_SWELL);
    if (spread_width(&phases) * 8 > spread_mean(&phases))
        alarms |= BIT(ALARM_IMBALANCE);
    return alarms;
}

// A cold battery reads lower than it is.
bool battery_is_low(reading now) {
    uint least = 20;
    if (now.celsius < -10)
        least = 8;
    else if (now.celsius < 5)
        least = 14;
    return now.battery < least;
}

// The two top bits of the channel say which antenna heard the frame.
int corrected_strength(const frame *received) {
    switch (received->channel >> 6) {
    case 0:
        return received->strength;
    case 1:
        return received->strength - 3;
    default:
        return received->strength - 9;
    }
}

bool is_night(uint minute) {
    uint of_day = minute % MINUTES_PER_DAY;
    return of_day < NIGHT_ENDS || of_day >= NIGHT_BEGINS;
}

void book(account *meter, const frame *received, reading now, uint options) {
    uint missed = (received->body.sequence - meter->sequence - 1) & 0xff;
    if (missed) {
        meter->lost += missed;
        meter->alarms |= BIT(ALARM_GAP);
    }

    uint units = (now.counter - meter->counter) & COUNTER_MASK;
    if (now.exports)
        meter->exported += units;
    else if ((options & NIGHT_RATE) && is_night(received->minute))
        meter->night_units += units;
    else
        meter->day_units += units;

    meter->counter = now.counter;
    meter->sequence = received->body.sequence;
}

// Each band gives its upper end and its price for a unit.
uint price_of(uint units, constant uint2 *bands) {
    uint price = 0;
    uint start = 0;
    for (int band = 0; band < BANDS && units > start; band++) {
        uint end = min(units, bands[band].x);
        price += (end - start) * bands[band].y;
        start = end;
    }
    return price;
}

kernel void bill_meters(global const frame *frames, global const uint2 *previous,
                        constant uint2 *bands, uint4 key, uint meters, uint each, uint options,
                        global uint4 *bills, global int4 *health, global uint2 *latest,
                        global uint *alarms) {
    uint id = get_global_id(0);
    if (id >= meters)
        return;

    account meter = {previous[id].x & COUNTER_MASK, previous[id].y & 0xff, 0, 0, 0, 0, 0};
    spread voltage, strength;
    spread_clear(&voltage);
    spread_clear(&strength);

    for (uint n = 0; n < each; n++) {
        frame received = frames[id * each + n];
        spread_add(&strength, corrected_strength(&received));
        if (!is_intact(&received)) {
            meter.alarms |= BIT(ALARM_DAMAGED);
            if (!(options & KEEP_DAMAGED))
                continue;
        }

        ulong registers = received.body.registers;
        if (options & DECRYPT)
            registers ^= key_stream(key, id, received.body.sequence);
        reading now = unpack(registers);

        meter.alarms |= supply_alarms(&received, &voltage);
        if (battery_is_low(now))
            meter.alarms |= BIT(ALARM_BATTERY);
        book(&meter, &received, now, options);
    }

    uint charge = price_of(meter.day_units, bands) + price_of(meter.night_units, bands) / 2;
    uint credit = meter.exported * bands[0].y / 4;
    bills[id] = (uint4)(sub_sat(charge, credit), sub_sat(credit, charge), meter.lost, meter.alarms);
    health[id] = (int4)(spread_mean(&voltage), spread_width(&voltage), spread_mean(&strength),
                        spread_width(&strength));
    latest[id] = (uint2)(meter.counter, meter.sequence);

    for (int kind = 0; kind < ALARM_KINDS; kind++) {
        if (meter.alarms & BIT(kind))
            atomic_inc(&alarms[kind]);
    }
}
