/* The trigonometric functions and their inverses. */

/* An angle as `quarters` times pi/2, modulo 4, plus a `rest` of at most pi/4. */
typedef struct {
    wide rest;
    uint32_t quarters;
} angle;

/* The bits of 2/pi, after a word of zeros. */
static const uint64_t __acc_rs_two_over_pi[] = {TWO_OVER_PI_WORDS};
#ifndef ON_HOST
#pragma acc declare copyin(__acc_rs_two_over_pi)
#endif

HELPER uint64_t bits_of_two_over_pi(uint32_t start)
{
    const uint64_t *words = __acc_rs_two_over_pi + start / 64;
    return words[0] << start % 64 | words[1] >> 1 >> (63 - start % 64);
}

/* For |x| >= 2^15, by Payne and Hanek's method: earlier bits of 2/pi only add whole turns. */
HELPER angle reduce_large(double x)
{
    uint64_t m = (AS(uint64_t, x) & ((1ull << 52) - 1)) | 1ull << 52;
    uint32_t start = (high_word(x) >> 20 & 0x7ff) - 1013;
    uint64_t first = bits_of_two_over_pi(start), second = bits_of_two_over_pi(start + 64);
    uint64_t carried = high_product(m, bits_of_two_over_pi(start + 128)), low = m * second + carried;
    uint64_t high = m * first + high_product(m, second) + (low < carried);
    uint32_t quarters = (high + (1ull << 61)) >> 62;

    /* The fraction is signed and has 126 bits, which are converted in exact thirds. */
    const uint64_t third = (1ull << 42) - 1;
    wide turn = exact_sum(((int64_t)(high << 2) >> 22) * 0x1p-42,
                          (int64_t)((high << 22 | low >> 42) & third) * 0x1p-84);
    turn = exact_sum(turn.high, FMA((double)(int64_t)(low & third), 0x1p-126, turn.low));
    /* An infinity gives NaN. */
    wide rest = times(wide_product(turn, (wide){HALF_PI_1, HALF_PI_2}), WITH_SIGN(1.0, x) + (x - x));
    return (angle){rest, x < 0 ? -quarters : quarters};
}

HELPER angle reduce(double x)
{
    if (RARELY(ABS(x) >= 0x1p30))
        return reduce_large(x);
    double shifted = FMA(x, TWO_OVER_PI, ROUNDER), k = shifted - ROUNDER;
    wide second = exact_product(k, -HALF_PI_2), rest = ordered_sum(FMA(k, -HALF_PI_1, x), second.high);
    return (angle){{rest.high, rest.low + FMA(k, -HALF_PI_3, second.low)}, low_word(shifted)};
}

HELPER wide near_sine(wide r)
{
    double square = r.high * r.high;
    double low = FMA(-0.5 * r.high, r.high, 1) * r.low;
    return (wide){r.high, FMA(r.high * square, POLYNOMIAL(square, SIN_TERMS), low)};
}

HELPER wide near_cosine(wide r)
{
    double square = r.high * r.high, high = FMA(-0.5 * r.high, r.high, 1);
    double low = FMA(-r.high, r.low, FMA(-0.5 * r.high, r.high, 1 - high));
    return (wide){high, FMA(square * square, POLYNOMIAL(square, COS_TERMS), low)};
}

/* Lanes seldom agree on the quarter, so each computes both. */
HELPER double sine(wide rest, uint32_t quarters)
{
    double even = rounded(near_sine(rest)), odd = rounded(near_cosine(rest));
    double value = quarters & 1 ? odd : even;
    return of_words(high_word(value) ^ (quarters & 2) << 30, low_word(value));
}

FUNCTION(double, sin)(double x)
{
    angle a = reduce(x);
    double value = sine(a.rest, a.quarters);
    return x == 0 ? x : value;
}

FUNCTION(double, cos)(double x)
{
    angle a = reduce(x);
    return sine(a.rest, a.quarters + 1);
}

FUNCTION(double, tan)(double x)
{
    angle a = reduce(x);
    wide s = near_sine(a.rest), c = near_cosine(a.rest);
    bool is_odd = a.quarters & 1;
    double value = rounded(wide_quotient(is_odd ? c : s, is_odd ? s : c));
    return x == 0 ? x : is_odd ? -value : value;
}

HELPER float sine_f(float x, uint32_t quarters)
{
    float r, low;
    if (RARELY(ABS(x) >= 0x1p15f)) {
        angle a = reduce_large(x);
        r = a.rest.high, low = a.rest.high - r, quarters += a.quarters;
    } else {
        float shifted = FMA(x, TWO_OVER_PI_F, ROUNDER_F), k = shifted - ROUNDER_F;
        float first = FMA(k, -HALF_PI_F_1, x), second = k * -HALF_PI_F_2;
        r = first + second, quarters += AS(uint32_t, shifted);
        low = first - r + second + FMA(k, -HALF_PI_F_3, FMA(k, -HALF_PI_F_2, -second));
    }
    float square = r * r, high = FMA(-0.5f * r, r, 1);
    float even = r + FMA(r * square, POLYNOMIAL(square, SIN_TERMS_F), high * low);
    low = FMA(-r, low, FMA(-0.5f * r, r, 1 - high));
    float odd = high + FMA(square * square, POLYNOMIAL(square, COS_TERMS_F), low);
    return AS(float, AS(uint32_t, quarters & 1 ? odd : even) ^ (quarters & 2) << 30);
}

FUNCTION(float, sinf)(float x)
{
    float value = sine_f(x, 0);
    return x == 0 ? x : value;
}

FUNCTION(float, cosf)(float x) { return sine_f(x, 1); }

/* quarters pi/2 + factor a, where the factor is a power of two. */
HELPER double from_quarters(double quarters, double factor, wide a)
{
    wide sum = ordered_sum(quarters * HALF_PI_1, factor * a.high);
    return sum.high + (sum.low + FMA(factor, a.low, quarters * HALF_PI_2));
}

/* For q from 0 to 1. */
HELPER wide near_arctangent(double q)
{
    double square = q * q;
    return (wide){q, q * square * POLYNOMIAL(square, ATAN_TERMS)};
}

FUNCTION(double, atan)(double x)
{
    bool is_steep = ABS(x) > 1;
    wide a = near_arctangent(is_steep ? 1 / ABS(x) : ABS(x));
    return WITH_SIGN(from_quarters(is_steep, is_steep ? -1 : 1, a), x);
}

FUNCTION(double, atan2)(double y, double x)
{
    bool is_steep = ABS(y) > ABS(x), is_left = high_word(x) < 0;
    double q = (is_steep ? ABS(x) : ABS(y)) / (is_steep ? ABS(y) : ABS(x));
    if (RARELY(ABS(x) == ABS(y)))
        q = x != 0;
    double quarters = is_steep ? 1 : is_left ? 2 : 0;
    return WITH_SIGN(from_quarters(quarters, is_steep == is_left ? 1 : -1, near_arctangent(q)), y);
}

/* asin |x| up to 1/2, and beyond that half of acos |x|. */
HELPER wide near_arcsine(double x)
{
    bool is_near = ABS(x) <= 0.5;
    double square = is_near ? x * x : FMA(-0.5, ABS(x), 0.5), s = is_near ? ABS(x) : root(square);
    return (wide){s, s * square * POLYNOMIAL(square, ASIN_TERMS)};
}

FUNCTION(double, asin)(double x)
{
    bool is_near = ABS(x) <= 0.5;
    return WITH_SIGN(from_quarters(!is_near, is_near ? 1 : -2, near_arcsine(x)), x);
}

FUNCTION(double, acos)(double x)
{
    bool is_near = ABS(x) <= 0.5;
    return from_quarters(is_near ? 1 : x < 0 ? 2 : 0, (is_near ? -1 : 2) * WITH_SIGN(1.0, x), near_arcsine(x));
}
