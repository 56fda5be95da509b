/* Logarithms, powers, roots and the inverse hyperbolic functions. */

/* x = 2^exponent (1 + s) / (1 - s), so that log x = exponent log 2 + 2 atanh s, with |s| < 0.172. */
typedef struct {
    wide s;
    double exponent;
} log_argument;

/* For a finite x above zero. */
HELPER log_argument split_log(double x)
{
    int32_t bias = 0;
    if (RARELY(high_word(x) < 0x00100000))
        x *= 0x1p54, bias = 54;
    int32_t exponent = (int32_t)(high_word(x) - 0x3fe6a09eu) >> 20;
    double m = of_words(high_word(x) - ((uint32_t)exponent << 20), low_word(x));
    double f = m - 1, inverse = reciprocal(m + 1), s = f * inverse;
    return (log_argument){{s, FMA(-s, f, FMA(-2, s, f)) * inverse}, exponent - bias};
}

HELPER wide plus_twos(double exponent, wide rest)
{
    wide sum = ordered_sum(exponent * SHORT_LN2_1, rest.high);
    return (wide){sum.high, sum.low + FMA(exponent, SHORT_LN2_2, rest.low)};
}

/* To about 57 bits. */
HELPER wide log_of_parts(log_argument a)
{
    double s = a.s.high, square = s * s;
    double rest = FMA(s * square, POLYNOMIAL(square, LOG_TERMS), 2 * a.s.low);
    return plus_twos(a.exponent, (wide){2 * s, rest});
}

HELPER wide wide_log(double x) { return log_of_parts(split_log(x)); }

/* To about 65 bits, since a power multiplies the error by up to 745. */
HELPER wide fine_log(double x)
{
    log_argument a = split_log(x);
    wide square = exact_product(a.s.high, a.s.high), cube = times(square, a.s.high);
    cube.low = FMA(3 * square.high, a.s.low, cube.low);
    wide series = ordered_sum(2 * THIRD_1, square.high * POLYNOMIAL(square.high, FINE_LOG_TERMS));
    series.low += FMA(0.4, FMA(2 * a.s.high, a.s.low, square.low), 2 * THIRD_2);
    wide rest = wide_product(cube, series), sum = ordered_sum(2 * a.s.high, rest.high);
    return normalised(plus_twos(a.exponent, (wide){sum.high, sum.low + FMA(2, a.s.low, rest.low)}));
}

HELPER bool is_positive_and_finite(double x) { return x > 0 && x < INFINITE; }

HELPER double unless_special(double logarithm, double x)
{
    if (RARELY(!is_positive_and_finite(x)))
        return x == 0 ? -INFINITE : x < 0 ? NOT_A_NUMBER : x + x;
    return logarithm;
}

HELPER double log_times(double x, wide factor)
{
    return unless_special(rounded(wide_product(normalised(wide_log(x)), factor)), x);
}

FUNCTION(double, log)(double x) { return unless_special(rounded(wide_log(x)), x); }
FUNCTION(double, log2)(double x) { return log_times(x, (wide){LOG2_E_1, LOG2_E_2}); }
FUNCTION(double, log10)(double x) { return log_times(x, (wide){LOG10_E_1, LOG10_E_2}); }

/* log x + twos log 2, where x is normalised. */
HELPER double log_of_wide(wide x, double twos)
{
    log_argument a = split_log(x.high);
    a.exponent += twos;
    wide logarithm = log_of_parts(a);
    return unless_special(logarithm.high + FMA(x.low, reciprocal(x.high), logarithm.low), x.high);
}

FUNCTION(double, log1p)(double x)
{
    return ABS(x) < 0x1p-30 ? FMA(-0.5 * x, x, x) : log_of_wide(exact_sum(1, x), 0);
}

/* log(x + sqrt(x^2 + addend)), which from 2^30 up is log 2x. */
HELPER double log_with_root(double x, double addend)
{
    bool is_large = !(x < 0x1p30);
    wide sum = normalised(wide_sum((wide){x, 0}, wide_root(wide_sum(exact_product(x, x), (wide){addend, 0}))));
    return log_of_wide(is_large ? (wide){x, 0} : sum, is_large);
}

FUNCTION(double, asinh)(double x) { return ABS(x) < 0x1p-28 ? x : WITH_SIGN(log_with_root(ABS(x), 1), x); }
FUNCTION(double, acosh)(double x) { return x < 1 ? NOT_A_NUMBER : x == 1 ? 0 : log_with_root(x, -1); }

FUNCTION(double, atanh)(double x)
{
    double size = ABS(x);
    if (RARELY(size < 0x1p-28 || !(size < 1)))
        return size < 1 ? x : size == 1 ? x * INFINITE : NOT_A_NUMBER;
    wide ratio = wide_quotient(ordered_sum(1, size), ordered_sum(1, -size));
    return WITH_SIGN(0.5 * log_of_wide(normalised(ratio), 0), x);
}

/* `power` is that of |x|, and counts only where both operands are finite and x is not zero. */
HELPER double special_power(double x, double y, double power)
{
    double size = ABS(x);
    if (y == 0 || x == 1)
        return 1;
    if (x != x || y != y)
        return x + y;
    if (!is_positive_and_finite(size) || ABS(y) == INFINITE)
        power = size == 1 ? 1 : (size > 1) == (y > 0) ? INFINITE : 0;
    else if (whole_part(y) != y)
        return NOT_A_NUMBER;
    bool is_odd = whole_part(y) == y && whole_part(0.5 * y) != 0.5 * y;
    return is_odd ? WITH_SIGN(power, x) : power;
}

FUNCTION(double, pow)(double x, double y)
{
    double power = wide_exp(times(fine_log(ABS(x)), y));
    if (RARELY(!(is_positive_and_finite(x) && ABS(y) < INFINITE)))
        return special_power(x, y, power);
    return power;
}

FUNCTION(double, cbrt)(double x)
{
    wide third = wide_product(normalised(wide_log(ABS(x))), (wide){THIRD_1, THIRD_2});
    return is_positive_and_finite(ABS(x)) ? WITH_SIGN(wide_exp(third), x) : x + x;
}

FUNCTION(double, hypot)(double x, double y)
{
    x = ABS(x), y = ABS(y);
    double large = x > y ? x : y, small = x > y ? y : x;
    int32_t shift = large > 0x1p500 ? -600 : large < 0x1p-400 ? 600 : 0;
    large *= power_of_two(shift), small *= power_of_two(shift);
    double length = root(FMA(large, large, small * small)) * power_of_two(-shift);
    return x == INFINITE || y == INFINITE ? INFINITE : length;
}

FUNCTION(float, logf)(float x)
{
    bool is_subnormal = x < 0x1p-126f;
    uint32_t bits = AS(uint32_t, is_subnormal ? x * 0x1p24f : x);
    int32_t exponent = (int32_t)(bits - 0x3f3504f3) >> 23;
    float f = AS(float, bits - ((uint32_t)exponent << 23)) - 1, twos = exponent - (is_subnormal ? 24 : 0);
    float large = twos * SHORT_LN2_F_1, high = large + f;
    float low = FMA(twos, SHORT_LN2_F_2, large - high + f);
    float logarithm = high + FMA(f * f, FMA(f, POLYNOMIAL(f, LOG_TERMS_F), -0.5f), low);
    if (RARELY(!(x > 0 && x < (float)INFINITE)))
        return x == 0 ? (float)-INFINITE : x < 0 ? (float)NOT_A_NUMBER : x + x;
    return logarithm;
}
