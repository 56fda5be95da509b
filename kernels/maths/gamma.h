/* The gamma function. */

/* Stirling's series is exact enough from here up. */
#define STIRLING_START 10

HELPER wide negated(wide a) { return (wide){-a.high, -a.low}; }

/* The logarithm of a normalised number above zero. */
HELPER wide fine_log_of_wide(wide x)
{
    wide logarithm = fine_log(x.high);
    return (wide){logarithm.high, logarithm.low + x.low / x.high};
}

/* log gamma(x), for a normalised x of at least STIRLING_START. */
HELPER wide stirling(wide x)
{
    double inverse = reciprocal(x.high), square = inverse * inverse;
    wide sum = wide_product(wide_sum(x, (wide){-0.5, 0}), fine_log_of_wide(x));
    sum = wide_sum(wide_sum(sum, negated(x)), (wide){LOG_ROOT_TWO_PI_1, LOG_ROOT_TWO_PI_2});
    return normalised(wide_sum(sum, (wide){inverse * POLYNOMIAL(square, STIRLING_TERMS), 0}));
}

/* gamma(x) = gamma(x + n) / (x (x + 1) ... (x + n - 1)). The product is kept in range by powers of two. */
FUNCTION(double, tgamma)(double x)
{
    if (RARELY(x < 0 && whole_part(x) == x))
        return NOT_A_NUMBER;
    if (RARELY(!(ABS(x) < 190 && ABS(x) > 0x1p-60)))
        return ABS(x) < 1 ? 1 / x : !(x < 0) ? x + INFINITE : whole_part(0.5 * x) == 0.5 * whole_part(x) ? -0.0 : 0;
    wide product = {1, 0};
    int32_t steps = 0;
    for (; x + steps < STIRLING_START; steps++)
        product = normalised(wide_product(product, times(exact_sum(x, steps), 0x1p-4)));
    scaled e = split_exp(stirling(exact_sum(x, steps)));
    return scale(rounded(wide_quotient(e.fraction, product)), e.exponent - 4 * steps);
}
