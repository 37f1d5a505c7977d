//+ launches
static int this_round;

static size_t size_of(enum scalar scalar)
{
    return scalar >= HALF ? 2u << (scalar - HALF) : 1u << scalar / 2;
}

static int is_float(enum scalar scalar)
{
    return scalar >= HALF;
}

static int is_signed(enum scalar scalar)
{
    return !is_float(scalar) && scalar % 2 == 0;
}

static uint64_t sign_bit(enum scalar scalar)
{
    return (uint64_t)1 << (8 * size_of(scalar) - 1);
}

static uint64_t all_bits(enum scalar scalar)
{
    return sign_bit(scalar) - 1 + sign_bit(scalar);
}

/* An index counts components through a whole array, here and below. */
static enum scalar scalar_at(const struct type *type, size_t index)
{
    return type->components[index % type->width].scalar;
}

static size_t offset_of(const struct type *type, size_t index)
{
    return index / type->width * type->size + type->components[index % type->width].offset;
}

static uint64_t bits_at(const struct type *type, const unsigned char *bytes, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes + offset_of(type, index), size_of(scalar_at(type, index)));
    return bits;
}

static int64_t signed_of(enum scalar scalar, uint64_t bits)
{
    return bits & sign_bit(scalar) ? -(int64_t)(~bits & all_bits(scalar)) - 1 : (int64_t)bits;
}

static double real_of(enum scalar scalar, uint64_t bits)
{
    if (scalar == HALF) {
        int exponent = bits >> 10 & 31, fraction = bits & 1023;
        double size = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
        if (exponent == 31)
            size = fraction ? NAN : INFINITY;
        return bits & sign_bit(HALF) ? -size : size;
    }
    float single;
    double twice;
    memcpy(&single, &bits, sizeof single);
    memcpy(&twice, &bits, sizeof twice);
    if (is_float(scalar))
        return scalar == FLOAT ? single : twice;
    return is_signed(scalar) ? (double)signed_of(scalar, bits) : (double)bits;
}

/* A number that rises with the value. */
static uint64_t rank_of(enum scalar scalar, uint64_t bits)
{
    if (is_float(scalar) && bits & sign_bit(scalar))
        return ~bits & all_bits(scalar);
    return is_float(scalar) || is_signed(scalar) ? bits ^ sign_bit(scalar) : bits;
}

static void print_value(enum scalar scalar, uint64_t bits)
{
    int digits = scalar == DOUBLE ? 17 : 9;
    if (is_float(scalar))
        printf("%.*g (0x%" PRIx64 ")", digits, real_of(scalar, bits), bits);
    else if (is_signed(scalar))
        printf("%" PRId64, signed_of(scalar, bits));
    else
        printf("%" PRIu64, bits);
}

static uint64_t scrambled(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* What this round puts into a component that the test gives no value for. */
static uint64_t fill_at(enum scalar scalar, size_t index)
{
    if (this_round < (int)COUNT(fills[0]))
        return fills[scalar][this_round];
    return scrambled(scrambled((uint64_t)this_round) + index) & all_bits(scalar);
}

/* Host memory that lasts for one iteration. */
static struct block {
    struct block *earlier;
    void *bytes;
} *latest_block;

static void *scratch(size_t size)
{
    struct block *block = zeros(sizeof *block);
    *block = (struct block){latest_block, zeros(size)};
    latest_block = block;
    return block->bytes;
}

static void free_scratch(void)
{
    while (latest_block) {
        struct block *block = latest_block;
        latest_block = block->earlier;
        free(block->bytes);
        free(block);
    }
}

static unsigned char *scratch_copy(const void *bytes, size_t size)
{
    return memcpy(scratch(size), bytes, size);
}

/* `size` bytes of the data. It is NULL if there is none. */
static unsigned char *expanded(const struct data *data, size_t size)
{
    if (!data->size)
        return NULL;
    size_t period = data->size;
    char *from_file = data->file ? read_file(data->file, &period) : NULL;
    if (period != data->size)
        cannot_run("%s must have %.0f bytes", data->file, (double)data->size);
    unsigned char *bytes = scratch(size);
    const void *source = from_file ? from_file : data->bytes;
    for (size_t at = 0; at < size; at += period)
        memcpy(bytes + at, source, size - at < period ? size - at : period);
    free(from_file);
    return bytes;
}

/* The bytes of one argument or named buffer at one moment. */
struct view {
    const unsigned char *bytes;
    /* `start` is the offset of a sub-buffer. */
    size_t size, start;
};

static size_t components_in(const struct type *type, struct view view)
{
    return view.size / type->size * type->width;
}

static void add_round_to(struct history *history, const struct type *type, struct view view)
{
    size_t count = components_in(type, view), first = view.start / type->size * type->width;
    if (!history->is_fill)
        history->is_fill = memset(zeros(count), 1, count);
    for (size_t at = 0; at < count; at++)
        if (history->is_fill[at])
            history->is_fill[at] =
                bits_at(type, view.bytes, at) == fill_at(scalar_at(type, at), first + at);
    history->rounds++;
}

/* A kernel may write a value that equals one fill, but none that equals them all. */
static int is_settled(const struct history *history)
{
    return this_round == ROUNDS - 1 && history->rounds > 1;
}

//-
