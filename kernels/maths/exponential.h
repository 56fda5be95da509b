/* The exponential and hyperbolic functions. */

/* Adding these leaves the nearest integer in the lowest bits. */
#define ROUNDER 0x1.8p52
#define ROUNDER_F 0x1.8p23f

/* `fraction` times 2 to the power of `exponent`. */
typedef struct {
    wide fraction;
    int32_t exponent;
} scaled;

/* e to the power of x, for |x| < 800 and a low part under 2^-40. */
HELPER scaled split_exp(wide x)
{
    double shifted = FMA(x.high, LOG2_E_1, ROUNDER), k = shifted - ROUNDER;
    double r = FMA(k, -LN2_1, x.high), rest = FMA(k, -LN2_2, x.low);
    wide e = ordered_sum(1, r);
    e.low = FMA(r * r, POLYNOMIAL(r, EXP_TERMS), e.low);
    e.low = FMA(rest, rounded(e), e.low);
    return (scaled){e, low_word(shifted)};
}

HELPER double power_of_two(int32_t exponent) { return of_words((uint32_t)(exponent + 1023) << 20, 0); }

/* In two steps, so that the result may be subnormal or infinite. */
HELPER double scale(double x, int32_t exponent)
{
    return x * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}

HELPER double wide_exp(wide x)
{
    scaled e = split_exp(x);
    double fraction = rounded(e.fraction);
    if (RARELY(!(ABS(x.high) < 708)))
        return ABS(x.high) < 750 ? scale(fraction, e.exponent) : x.high < 0 ? 0 : x.high + INFINITE;
    return of_words(high_word(fraction) + ((uint32_t)e.exponent << 20), low_word(fraction));
}

FUNCTION(double, exp)(double x) { return wide_exp((wide){x, 0}); }
FUNCTION(double, exp2)(double x) { return wide_exp(times((wide){LN2_1, LN2_2}, x)); }
FUNCTION(double, exp10)(double x) { return wide_exp(times((wide){LN10_1, LN10_2}, x)); }

/* e^x + addend, where e^x is normal. */
HELPER wide plus(scaled e, double addend)
{
    double factor = power_of_two(e.exponent);
    wide sum = exact_sum(e.fraction.high * factor, addend);
    return (wide){sum.high, FMA(e.fraction.low, factor, sum.low)};
}

FUNCTION(double, expm1)(double x)
{
    scaled e = split_exp((wide){x, 0});
    if (RARELY(!(ABS(x) < 700)))
        return x < 0 ? -1 : x < 750 ? scale(rounded(e.fraction), e.exponent) : x + INFINITE;
    return WITH_SIGN(rounded(plus(e, -1)), x);
}

/* Half of e^x, which from 40 up is both sinh and cosh. */
HELPER double half_exp(scaled e, double x)
{
    return x < 750 ? scale(rounded(e.fraction), e.exponent - 1) : x + INFINITE;
}

FUNCTION(double, sinh)(double x)
{
    double size = ABS(x);
    scaled e = split_exp((wide){size, 0});
    if (RARELY(!(size < 40)))
        return WITH_SIGN(half_exp(e, size), x);
    wide less_one = plus(e, -1);
    return WITH_SIGN(0.5 * rounded(wide_sum(less_one, wide_quotient(less_one, plus(e, 0)))), x);
}

FUNCTION(double, cosh)(double x)
{
    double size = ABS(x);
    scaled e = split_exp((wide){size, 0});
    if (RARELY(!(size < 40)))
        return half_exp(e, size);
    return 0.5 * rounded(wide_sum(plus(e, 0), wide_quotient((wide){1, 0}, plus(e, 0))));
}

FUNCTION(double, tanh)(double x)
{
    double size = ABS(x);
    scaled e = split_exp((wide){2 * (size > 20 ? 20 : size), 0});
    return size < 0x1p-28 ? x : WITH_SIGN(rounded(wide_quotient(plus(e, -1), plus(e, 1))), x);
}

HELPER float power_of_two_f(int32_t exponent) { return AS(float, (uint32_t)(exponent + 127) << 23); }

FUNCTION(float, expf)(float x)
{
    float shifted = FMA(x, LOG2_E_F, ROUNDER_F), k = shifted - ROUNDER_F;
    float r = FMA(k, -LN2_F_1, x), high = 1 + r;
    float low = FMA(r * r, POLYNOMIAL(r, EXP_TERMS_F), 1 - high + r);
    float fraction = high + FMA(k * -LN2_F_2, high + low, low);
    if (RARELY(!(ABS(x) < 87))) {
        int32_t exponent = (int16_t)AS(uint32_t, shifted), half = exponent >> 1;
        return ABS(x) < 110 ? fraction * power_of_two_f(half) * power_of_two_f(exponent - half)
               : x < 0      ? 0
                            : x + (float)INFINITE;
    }
    return AS(float, AS(uint32_t, fraction) + (AS(uint32_t, shifted) << 23));
}
