//+ conditions
/* A condition is written as the test has it, even where a part of it always holds. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wtautological-compare"
#endif

/* The state of the condition that is being evaluated. After a fault, its value means nothing. */
static const struct condition *evaluated;
static struct view *input_views;
static whole counter[MOST_COUNTERS];
static char has_decided[MOST_COUNTERS];
static const char *fault;
static int is_held_to_history;

static whole note_fault(const char *what)
{
    fault = fault ? fault : what;
    return 0;
}

/* The test has integers of 128 bits, which not every compiler has. */
static int is_too_wide(double value)
{
    if (fabs(value) < ldexp(1, 8 * sizeof(whole) - 2))
        return 0;
    cannot_check("a condition has an integer that is too wide for this compiler");
    end_with(EXIT_NOT_ALL_CHECKED);
    return 1;
}

static whole whole_of_bits(enum scalar scalar, uint64_t bits)
{
    if (is_too_wide(real_of(scalar, bits)))
        return 0;
    return is_signed(scalar) ? (whole)signed_of(scalar, bits) : (whole)bits;
}

/* A cast in place of this function or the next would draw warnings about some conditions. */
static whole truth(int holds)
{
    return holds;
}

static double widened(float value)
{
    return value;
}

static whole cast(enum scalar scalar, whole value)
{
    return whole_of_bits(scalar, (uint64_t)value & all_bits(scalar));
}

static whole whole_of(double value)
{
    if (!isfinite(value) || value != trunc(value))
        return note_fault("a number is not whole");
    return is_too_wide(value) ? 0 : (whole)value;
}

static whole truncated(enum scalar scalar, double value)
{
    whole result = whole_of(trunc(value));
    return result == cast(scalar, result) ? result : note_fault("a cast overflows");
}

static whole bits_as(enum scalar scalar, double value)
{
    uint64_t bits = 0;
    float single = (float)value;
    memcpy(&bits, size_of(scalar) == 4 ? (void *)&single : (void *)&value, size_of(scalar));
    return whole_of_bits(scalar, bits);
}

static whole add(whole a, whole b)
{
    return is_too_wide((double)a + (double)b) ? 0 : a + b;
}

static whole subtract(whole a, whole b)
{
    return is_too_wide((double)a - (double)b) ? 0 : a - b;
}

static whole multiply(whole a, whole b)
{
    return is_too_wide((double)a * (double)b) ? 0 : a * b;
}

static whole divide(whole a, whole b)
{
    return b == 0 ? note_fault("division by zero") : a / b;
}

static whole modulo(whole a, whole b)
{
    return b == 0 ? note_fault("division by zero") : a % b;
}

/* A compiler must not fuse the product with a sum, which would round it differently. */
static double multiply_reals(double a, double b)
{
    volatile double product = a * b;
    return product;
}

static double divide_reals(double a, double b)
{
    return b == 0 ? (double)note_fault("division by zero") : a / b;
}

static whole shift_left(whole value, whole by)
{
    if (by < 0 || by > 127)
        return note_fault("a shift is out of range");
    return value == 0 || is_too_wide(ldexp((double)value, (int)by)) ? 0 : value * ((whole)1 << by);
}

static whole shift_right(whole value, whole by)
{
    if (by < 0 || by > 127)
        return note_fault("a shift is out of range");
    return by >= 8 * (int)sizeof(whole) ? -(value < 0) : value >> by;
}

static whole whole_min(whole a, whole b)
{
    return a < b ? a : b;
}

static whole whole_max(whole a, whole b)
{
    return a > b ? a : b;
}

static whole whole_clamp(whole value, whole low, whole high)
{
    return whole_min(whole_max(value, low), high);
}

static whole whole_abs(whole value)
{
    return value < 0 ? subtract(0, value) : value;
}

static whole whole_sign(whole value)
{
    return (value > 0) - (value < 0);
}

static whole whole_round_up(whole value, whole multiple)
{
    if (multiple <= 0)
        return note_fault("`round_up` needs a multiple above zero");
    return add(value, (multiple - value % multiple) % multiple);
}

static whole whole_popcount(whole value)
{
    whole count = value < 0 ? note_fault("a negative number has no width") : 0;
    for (; value > 0; value /= 2)
        count += value % 2;
    return count;
}

static double real_sign(double value)
{
    return isnan(value) ? 0 : value == 0 ? value : copysign(1, value);
}

static double real_clamp(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

static double real_mix(double a, double b, double share)
{
    return a + multiply_reals(b - a, share);
}

static double real_ldexp(double value, double exponent)
{
    return ldexp(value, isnan(exponent) ? 0 : (int)real_clamp(exponent, -1e5, 1e5));
}

static size_t within(whole index, whole length)
{
    return (size_t)(index >= 0 && index < length ? index : note_fault("an index is out of range"));
}

static uint64_t read_bits(size_t number, size_t index)
{
    const struct condition_input *input = &evaluated->inputs[number];
    if (is_held_to_history && is_settled(&input->history) && input->history.is_fill[index])
        note_fault("it reads a value that is never written");
    return bits_at(input->type, input_views[number].bytes, index);
}

static whole read_whole(size_t number, size_t index)
{
    enum scalar scalar = scalar_at(evaluated->inputs[number].type, index);
    return whole_of_bits(scalar, read_bits(number, index));
}

static double read_real(size_t number, size_t index)
{
    return real_of(scalar_at(evaluated->inputs[number].type, index), read_bits(number, index));
}

/* Whether the truth of any term is `wanted`. Each of these counts in `counter[number]`. */
static int is_any(int wanted, int number, whole from, whole to, whole (*term)(void))
{
    has_decided[number] = 1;
    for (counter[number] = from; counter[number] < to; counter[number]++)
        if ((term() != 0) == wanted || fault)
            return 1;
    has_decided[number] = 0;
    return 0;
}

static whole all_of(int number, whole from, whole to, whole (*term)(void))
{
    return !is_any(0, number, from, to, term);
}

static whole any_of(int number, whole from, whole to, whole (*term)(void))
{
    return is_any(1, number, from, to, term);
}

enum folding { SUM, LEAST, GREATEST };

static whole fold(enum folding how, int number, whole from, whole to, whole (*term)(void))
{
    whole total = how == SUM || from < to ? 0 : note_fault("a range is empty");
    for (counter[number] = from; counter[number] < to && !fault; counter[number]++) {
        whole next = term();
        if (how == SUM)
            total = add(total, next);
        else if (counter[number] == from || (how == LEAST) == (next < total))
            total = next;
    }
    return total;
}

static double fold_reals(enum folding how, int number, whole from, whole to, double (*term)(void))
{
    double total = how == SUM || from < to ? 0 : (double)note_fault("a range is empty");
    for (counter[number] = from; counter[number] < to && !fault; counter[number]++) {
        double next = term();
        if (how == SUM || isnan(next) || isnan(total))
            total += next;
        else if (counter[number] == from || (how == LEAST) == (next < total))
            total = next;
    }
    return total;
}

/* `arguments` and `buffers` are what the launch has left. It is `final` if it must hold now. */
static int evaluate(const struct condition *condition, const struct passed *arguments,
                    const struct view *buffers, int is_final)
{
    evaluated = condition;
    input_views = scratch(condition->input_count * sizeof *input_views);
    for (size_t at = 0; at < condition->input_count; at++) {
        struct condition_input *input = &condition->inputs[at];
        size_t number = input->number;
        if (input->kind == GIVEN)
            input_views[at] = (struct view){expanded(&input->data, number), number, 0};
        else if (input->kind == FINAL_NAMED)
            input_views[at] = buffers[number];
        else
            input_views[at] = arguments[number].after;
        if (input->kind != GIVEN && is_final)
            add_round_to(&input->history, input->type, input_views[at]);
    }
    fault = NULL;
    is_held_to_history = is_final;
    memset(has_decided, 0, sizeof has_decided);
    int holds = condition->holds() != 0 && !fault;
    if (holds || (!is_final && !fault))
        return holds;
    for (size_t at = 0; at < condition->counter_count; at++)
        if (has_decided[at])
            printf("  at %s = %.0f\n", condition->counters[at], (double)counter[at]);
    if (fault)
        printf("  %s\n", fault);
    fail("`%s` does not hold (round %d)", condition->text, this_round + 1);
    return 0;
}

//-
