// Finds the arithmetic that has no defined result.
//
// Integers of every type are passed as `long`, with the number of their bits. The macros take names
// or literals, which may be of any scalar or vector type.

// It stands for the site where an operand is unset, so that its value means nothing.
#define KERNLIT_NO_SITE (~0ul)

// A site for the current lane. Outside a loop over lanes, the number is a scalar.
enum { kernlit_lane = 0 };
#define KERNLIT_UNLESS_UNSET(taint, site) ((taint) >> kernlit_lane & 1 ? KERNLIT_NO_SITE : (site))

KERNLIT_INLINE void kernlit_undefined(KERNLIT_CONTEXT, ulong site, uint fault, ulong a, ulong b,
                                      uint bits, bool is_signed) {
    if (!KERNLIT_ACTIVE || site == KERNLIT_NO_SITE) return;
    kernlit_log(kernlit->state, kernlit->item, site, fault, a, b, bits, is_signed, 0);
}

KERNLIT_INLINE bool kernlit_fits(long value, uint bits) {
    return (long)((ulong)value << (64 - bits)) >> (64 - bits) == value;
}

// These three wrap around, as devices do.
KERNLIT_CHECK long kernlit_add(KERNLIT_CONTEXT, long a, long b, uint bits, ulong site) {
    long sum = (ulong)a + (ulong)b;
    if (bits < 64 ? !kernlit_fits(sum, bits) : ((a ^ sum) & (b ^ sum)) < 0) {
        kernlit_undefined(kernlit, site, KERNLIT_OVERFLOW, a, b, bits, true);
    }
    return sum;
}

KERNLIT_CHECK long kernlit_subtract(KERNLIT_CONTEXT, long a, long b, uint bits, ulong site) {
    long rest = (ulong)a - (ulong)b;
    if (bits < 64 ? !kernlit_fits(rest, bits) : ((a ^ b) & (a ^ rest)) < 0) {
        kernlit_undefined(kernlit, site, KERNLIT_OVERFLOW, a, b, bits, true);
    }
    return rest;
}

KERNLIT_CHECK long kernlit_multiply(KERNLIT_CONTEXT, long a, long b, uint bits, ulong site) {
    long product = (ulong)a * (ulong)b;
    if (bits < 64 ? !kernlit_fits(product, bits) : mul_hi(a, b) != product >> 63) {
        kernlit_undefined(kernlit, site, KERNLIT_OVERFLOW, a, b, bits, true);
    }
    return product;
}

// `a op b`, where `checked` is the function above that stands for `op`.
#define KERNLIT_WRAPPED(a, op, b, checked, site) ({ \
    KERNLIT_TYPE(a op b) kernlit_a = a, kernlit_b = b; \
    if (KERNLIT_IS_INTEGER(kernlit_a) && KERNLIT_IS_SIGNED(kernlit_a) && \
        KERNLIT_LANE_BITS(kernlit_a) <= 64) { \
        KERNLIT_IN_LANES(kernlit_a) kernlit_x = {kernlit_a}, kernlit_y = {kernlit_b}; \
        KERNLIT_EACH_LANE(kernlit_a) { \
            kernlit_x.lanes[kernlit_lane] = checked(kernlit, kernlit_x.lanes[kernlit_lane], \
                kernlit_y.lanes[kernlit_lane], KERNLIT_LANE_BITS(kernlit_a), site); \
        } \
        kernlit_a = kernlit_x.whole; \
    } else { \
        kernlit_a = kernlit_a op kernlit_b; \
    } \
    kernlit_a; })

KERNLIT_CHECK bool kernlit_divides(KERNLIT_CONTEXT, long a, long b, uint bits, bool is_signed,
                                   ulong site) {
    if (b != 0 && !(is_signed && b == -1 && a == (long)(~0ul << (bits - 1)))) return true;
    kernlit_undefined(kernlit, site, KERNLIT_BAD_DIVISION, a, b, bits, is_signed);
    return false;
}

// `a / b` or `a % b`. Where that is undefined, it divides by 1.
#define KERNLIT_DIVIDED(a, op, b, site) ({ \
    KERNLIT_TYPE(a op b) kernlit_a = a, kernlit_b = b; \
    if (KERNLIT_IS_INTEGER(kernlit_a) && KERNLIT_LANE_BITS(kernlit_a) <= 64) { \
        KERNLIT_IN_LANES(kernlit_a) kernlit_x = {kernlit_a}, kernlit_y = {kernlit_b}; \
        KERNLIT_EACH_LANE(kernlit_a) { \
            bool kernlit_is_defined = kernlit_divides(kernlit, kernlit_x.lanes[kernlit_lane], \
                kernlit_y.lanes[kernlit_lane], KERNLIT_LANE_BITS(kernlit_a), \
                KERNLIT_IS_SIGNED(kernlit_a), site); \
            if (!kernlit_is_defined) kernlit_y.lanes[kernlit_lane] = 1; \
        } \
        kernlit_b = kernlit_y.whole; \
    } \
    kernlit_a op kernlit_b; })

KERNLIT_CHECK void kernlit_check_24_bits(KERNLIT_CONTEXT, long a, long b, bool is_signed,
                                         ulong site) {
    bool both_fit = is_signed ? kernlit_fits(a, 24) && kernlit_fits(b, 24) : (a | b) >> 24 == 0;
    if (!both_fit) kernlit_undefined(kernlit, site, KERNLIT_BAD_ARGUMENTS, a, b, 32, is_signed);
}

// A factor that is too wide is a finding of its own.
KERNLIT_CHECK void kernlit_check_product(KERNLIT_CONTEXT, long a, long b, bool is_signed,
                                         ulong site) {
    if (is_signed && kernlit_fits(a, 24) && kernlit_fits(b, 24)) {
        kernlit_multiply(kernlit, a, b, 32, site);
    }
}

// `call` is of `mul24` or `mad24`, with these factors. `check` is one of the two functions above.
#define KERNLIT_CHECK_FACTORS(call, a, b, check, site) ({ \
    KERNLIT_TYPE(call) kernlit_a = a, kernlit_b = b; \
    KERNLIT_IN_LANES(kernlit_a) kernlit_x = {kernlit_a}, kernlit_y = {kernlit_b}; \
    KERNLIT_EACH_LANE(kernlit_a) { \
        check(kernlit, kernlit_x.lanes[kernlit_lane], kernlit_y.lanes[kernlit_lane], \
            KERNLIT_IS_SIGNED(kernlit_a), site); \
    } })

// `call` is of `mad24` or `mad_hi`, which gives `product(a, b) + c`.
#define KERNLIT_CHECK_SUM(call, product, a, b, c, site) ({ \
    KERNLIT_TYPE(call) kernlit_left = a, kernlit_right = b, kernlit_addend = c; \
    kernlit_left = product(kernlit_left, kernlit_right); \
    (void)KERNLIT_WRAPPED(kernlit_left, +, kernlit_addend, kernlit_add, site); })

// `call` is of `clamp`, with these bounds.
#define KERNLIT_CLAMPED(call, low, high, site) ({ \
    KERNLIT_TYPE(call) kernlit_a = low, kernlit_b = high; \
    KERNLIT_IN_LANES(kernlit_a) kernlit_x = {kernlit_a}, kernlit_y = {kernlit_b}; \
    KERNLIT_EACH_LANE(kernlit_a) { \
        if (kernlit_x.lanes[kernlit_lane] > kernlit_y.lanes[kernlit_lane]) { \
            kernlit_undefined(kernlit, site, KERNLIT_BAD_ARGUMENTS, 0, 0, 32, false); \
        } \
    } \
    call; })

// Checks that an integer type holds `value`. `rounding` is the last letter of a suffix such as
// `_rte`. Fast math lets a compiler assume that no float is NaN, so the bits decide that. The value
// comes back veiled, since a compiler that sees an undefined conversion may drop the code around
// it.
#define KERNLIT_DEFINE_CHECKED(real, word, exponent) \
    KERNLIT_CHECK __attribute__((overloadable)) real kernlit_checked_real( \
        KERNLIT_CONTEXT, real value, char rounding, uint bits, bool is_signed, ulong site) { \
        real rounded = rounding == 'e'   ? rint(value) \
                       : rounding == 'p' ? ceil(value) \
                       : rounding == 'n' ? floor(value) \
                                         : trunc(value); \
        word pattern = as_##word(value) ^ (word)kernlit->zero; \
        real half_range = 1ul << (bits - 1), least = is_signed ? -half_range : 0; \
        bool is_finite = (pattern & exponent) != exponent; \
        if (!(is_finite && rounded >= least && rounded < least + 2 * half_range)) { \
            kernlit_undefined(kernlit, site, KERNLIT_BAD_CONVERSION, pattern, sizeof(real), bits, \
                              is_signed); \
        } \
        return as_##real(pattern); \
    }

KERNLIT_DEFINE_CHECKED(float, uint, 0x7f800000u)
#if defined(cl_khr_fp64)
KERNLIT_DEFINE_CHECKED(double, ulong, 0x7ff0000000000000ul)
#endif

// `value` on its way to an integer type. The device still converts it, so that later checks see
// what the plain kernel does. The product makes a `float` of every lane but a `double`.
#define KERNLIT_CONVERTIBLE(value, rounding, to_integer, bits, is_signed, site) ({ \
    KERNLIT_IN_LANES(value) kernlit_x = {value}; \
    if (!KERNLIT_IS_INTEGER(value) && (to_integer) && (bits) <= 64) KERNLIT_EACH_LANE(value) { \
        KERNLIT_TYPE(kernlit_x.lanes[0] * 1.0f) kernlit_real = kernlit_x.lanes[kernlit_lane]; \
        kernlit_x.lanes[kernlit_lane] = \
            kernlit_checked_real(kernlit, kernlit_real, rounding, bits, is_signed, site); \
    } \
    kernlit_x.whole; })
