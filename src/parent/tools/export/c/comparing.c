//+ launches
enum { MOST_SHOWN = 8 };

/* One output in one round. All but `expected` and `actual` may be NULL. */
struct comparison {
    const struct output *output;
    const struct type *type;
    const unsigned char *expected, *actual, *lowest, *highest, *marks, *ignored_bits;
    /* For each component of `actual`, whether it counts as never written. */
    const unsigned char *is_unwritten;
    /* In components. */
    size_t count;
    int is_within_nmse;
};

static int marks_at(const struct comparison *comparison, size_t index)
{
    return comparison->marks ? comparison->marks[index] : 0;
}

/* Of the tolerances, only an absolute one holds for an integer in a struct. */
static int is_integer_field(const struct type *type, size_t index)
{
    return type->is_struct && !is_float(scalar_at(type, index));
}

/* That of the smallest number that is no denormal. */
static int least_exponent(enum scalar scalar)
{
    return scalar == HALF ? -14 : scalar == FLOAT ? -126 : -1022;
}

//+ tolerances
/* The gap from `value` to the next one of its type that is farther from zero. */
static double ulp_at(enum scalar scalar, double value)
{
    int precision = scalar == HALF ? 11 : scalar == FLOAT ? 24 : 53;
    int least = least_exponent(scalar);
    int exponent = value == 0 || ilogb(value) < least ? least : ilogb(value);
    return ldexp(1, exponent + 1 - precision);
}

static int is_within(struct tolerance tolerance, enum scalar scalar, uint64_t expected,
                     uint64_t actual)
{
    double wanted = real_of(scalar, expected), got = real_of(scalar, actual);
    double apart = fabs(wanted - got), bound = tolerance.bound;
    if (!is_float(scalar)) {
        uint64_t a = rank_of(scalar, expected), b = rank_of(scalar, actual);
        apart = (double)(a > b ? a - b : b - a);
    }
    if (tolerance.kind == EXACT)
        return 0;
    if (!isfinite(wanted) || !isfinite(got))
        return wanted == got || (isnan(wanted) && isnan(got));
    if (tolerance.kind == RELATIVE)
        return apart <= bound * fabs(wanted);
    if (!is_float(scalar))
        return tolerance.kind != SPEC_ULP && apart <= bound;
    if (tolerance.kind == ABSOLUTE)
        return apart <= bound;
    if (tolerance.kind == SPEC_ULP)
        wanted = nextafter(wanted, 0);
    return apart <= bound * ulp_at(scalar, wanted);
}

//-
//+ flushing
static int may_flush(const struct output *output, enum scalar scalar)
{
    if (output->flushing != IF_DEVICE_MAY || scalar == HALF)
        return output->flushing == ON_ANY_DEVICE;
    cl_ulong config =
        device_number(scalar == FLOAT ? CL_DEVICE_SINGLE_FP_CONFIG : CL_DEVICE_DOUBLE_FP_CONFIG);
    return config && !(config & CL_FP_DENORM);
}

//-
/* Whether the actual component `place` is right for the expected component `index`. */
static int accepts(const struct comparison *comparison, size_t index, size_t place)
{
    const struct type *type = comparison->type;
    enum scalar scalar = scalar_at(type, index);
    uint64_t expected = bits_at(type, comparison->expected, index);
    uint64_t actual = bits_at(type, comparison->actual, place);
    int marks = marks_at(comparison, index);
//+ ignored_bits
    if (comparison->ignored_bits)
        actual ^= (actual ^ expected) & bits_at(type, comparison->ignored_bits, index);
//-
    double wanted = real_of(scalar, expected), got = real_of(scalar, actual);
    if (marks & ANY)
        return 1;
    if (comparison->is_unwritten && comparison->is_unwritten[place])
        return 0;
//+ flushing
    int is_denormal =
        is_float(scalar) && wanted != 0 && fabs(wanted) < ldexp(1, least_exponent(scalar));
    if (got == 0 && (marks & OR_FLUSHED || is_denormal) && may_flush(comparison->output, scalar))
        return 1;
//-
//+ nmse
    if (comparison->is_within_nmse && isfinite(wanted) && isfinite(got)
        && !is_integer_field(type, index))
        return 1;
//-
//+ bounds
    if (comparison->lowest && isnan(got))
        return marks & OR_NAN || actual == expected;
    if (comparison->lowest) {
        uint64_t rank = rank_of(scalar, actual);
        return rank >= rank_of(scalar, bits_at(type, comparison->lowest, index))
            && rank <= rank_of(scalar, bits_at(type, comparison->highest, index));
    }
//-
//+ tolerances
    for (size_t at = 0; at < comparison->output->tolerance_count; at++) {
        struct tolerance tolerance = comparison->output->tolerances[at];
        if ((tolerance.kind == ABSOLUTE || !is_integer_field(type, index))
            && is_within(tolerance, scalar, expected, actual))
            return 1;
    }
    if (comparison->output->tolerance_count)
        return actual == expected;
//-
    return actual == expected
        || (is_float(scalar) && (got == wanted || (isnan(got) && isnan(wanted))));
}

//+ nmse
/* Only finite values count in it. */
static double normalised_mean_squared_error(const struct comparison *comparison)
{
    const struct type *type = comparison->type;
    double scale = 0, errors = 0, values = 0;
    int is_any_unequal = 0;
    for (int has_scale = 0; has_scale <= 1; has_scale++) {
        for (size_t at = 0; at < comparison->count; at++) {
            double wanted = real_of(scalar_at(type, at), bits_at(type, comparison->expected, at));
            double got = real_of(scalar_at(type, at), bits_at(type, comparison->actual, at));
            if (marks_at(comparison, at) & ANY || is_integer_field(type, at) || !isfinite(wanted)
                || !isfinite(got))
                continue;
            scale = fmax(scale, fabs(wanted));
            is_any_unequal |= got != wanted;
            errors += has_scale ? pow((got - wanted) / scale, 2) : 0;
            values += has_scale ? pow(wanted / scale, 2) : 0;
        }
    }
    return !is_any_unequal ? 0 : scale == 0 ? INFINITY : errors / values;
}

//-
static void print_place(const char *name, const struct type *type, size_t index)
{
    printf("  %s[%" PRIu64 "]%s: ", name, (uint64_t)(index / type->width),
           type->components[index % type->width].name);
}

static void print_mismatch(const struct comparison *comparison, const char *name, size_t index)
{
    const struct type *type = comparison->type;
    enum scalar scalar = scalar_at(type, index);
    uint64_t actual = bits_at(type, comparison->actual, index);
    print_place(name, type, index);
    printf("expected ");
    print_value(scalar, bits_at(type, comparison->expected, index));
    printf(", got ");
    print_value(scalar, actual);
    if (comparison->output->history.is_fill[index])
        printf(", which is the fill that it started with");
//+ bounds
    if (comparison->lowest) {
        printf("; the tolerance allows ");
        print_value(scalar, bits_at(type, comparison->lowest, index));
        printf(" to ");
        print_value(scalar, bits_at(type, comparison->highest, index));
    }
//-
    printf("\n");
}

/* It prints the first mismatches, unless `name` is NULL. */
static size_t count_wrong_in_order(const struct comparison *comparison, const char *name)
{
    size_t wrong = 0;
    for (size_t at = 0; at < comparison->count; at++)
        if (!accepts(comparison, at, at) && wrong++ < MOST_SHOWN && name)
            print_mismatch(comparison, name, at);
    return wrong;
}

//-
