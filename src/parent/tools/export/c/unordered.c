//+ unordered
#define NONE ((size_t)-1)

static int pairs_with(const struct comparison *comparison, size_t expected, size_t actual)
{
    size_t width = comparison->type->width;
    for (size_t part = 0; part < width; part++)
        if (!accepts(comparison, expected * width + part, actual * width + part))
            return 0;
    return 1;
}

struct element {
    const struct type *type;
    const unsigned char *bytes;
    size_t index;
};

/* Both zeros have one place in this order, and so have all NaNs. */
static uint64_t sorting_key(const struct element *element, size_t part)
{
    enum scalar scalar = scalar_at(element->type, part);
    uint64_t bits = bits_at(element->type, element->bytes, part);
    double value = real_of(scalar, bits);
    return isnan(value) ? UINT64_MAX : rank_of(scalar, value == 0 ? 0 : bits);
}

static int element_order(const void *left, const void *right)
{
    const struct element *a = left, *b = right;
    for (size_t part = 0; part < a->type->width; part++)
        if (sorting_key(a, part) != sorting_key(b, part))
            return sorting_key(a, part) < sorting_key(b, part) ? -1 : 1;
    return 0;
}

static struct element *sorted(const struct type *type, const unsigned char *bytes, size_t length)
{
    struct element *all = scratch(length * sizeof *all);
    for (size_t at = 0; at < length; at++)
        all[at] = (struct element){type, bytes + at * type->size, at};
    qsort(all, length, sizeof *all, element_order);
    return all;
}

/* Finds a partner for the expected element `first`, even if others must change theirs for that. */
static int find_partner(const struct comparison *comparison, size_t first,
                        size_t *partner_of_expected, size_t *partner_of_actual)
{
    size_t length = comparison->count / comparison->type->width, waiting = 0, found = NONE;
    size_t *line = zeros((length + 1) * sizeof *line), *suitor = zeros(length * sizeof *suitor);
    memset(suitor, 0xff, length * sizeof *suitor);
    line[waiting++] = first;
    for (size_t next = 0; next < waiting && found == NONE; next++) {
        for (size_t actual = 0; actual < length && found == NONE; actual++) {
            if (suitor[actual] != NONE || !pairs_with(comparison, line[next], actual))
                continue;
            suitor[actual] = line[next];
            if (partner_of_actual[actual] == NONE)
                found = actual;
            else
                line[waiting++] = partner_of_actual[actual];
        }
    }
    for (size_t actual = found; actual != NONE;) {
        size_t expected = suitor[actual], former = partner_of_expected[expected];
        partner_of_expected[expected] = actual;
        partner_of_actual[actual] = expected;
        actual = former;
    }
    free(line);
    free(suitor);
    return found != NONE;
}

/* Sorting finds most pairs. It stops counting once it has found enough to show. */
static size_t count_wrong_in_any_order(const struct comparison *comparison, const char *name)
{
    const struct type *type = comparison->type;
    size_t length = comparison->count / type->width, size = length * sizeof(size_t), wrong = 0;
    struct element *expected = sorted(type, comparison->expected, length);
    struct element *actual = sorted(type, comparison->actual, length);
    size_t *partner_of_expected = memset(scratch(size), 0xff, size);
    size_t *partner_of_actual = memset(scratch(size), 0xff, size);
    for (size_t e = 0, a = 0; e < length && a < length;) {
        if (pairs_with(comparison, expected[e].index, actual[a].index)) {
            partner_of_expected[expected[e].index] = actual[a].index;
            partner_of_actual[actual[a++].index] = expected[e++].index;
        } else if (element_order(&expected[e], &actual[a]) < 0) {
            e++;
        } else {
            a++;
        }
    }
    for (size_t at = 0; at < length && wrong < MOST_SHOWN; at++) {
        if (partner_of_expected[at] != NONE
            || find_partner(comparison, at, partner_of_expected, partner_of_actual))
            continue;
        wrong++;
        if (!name)
            break;
        printf("  no element of %s is left for the expected", name);
        for (size_t index = at * type->width; index < (at + 1) * type->width; index++) {
            printf(" ");
            print_value(scalar_at(type, index), bits_at(type, comparison->expected, index));
        }
        printf("\n");
    }
    return wrong;
}

//-
