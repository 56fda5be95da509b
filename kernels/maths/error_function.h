/* The error function and its complement. */

/* For x >= 0. (1 + 2x) exp(x^2) erfc(x) lies between 1 and 1.3, and is smooth in (x - 4) / (x + 4). */
HELPER double positive_erfc(double x)
{
    x = x > 27.5 ? 27.5 : x;
    double q = FMA(2 * x, reciprocal(x + 4), -1), excess = POLYNOMIAL(q, ERFC_TERMS);
    double inverse = reciprocal(FMA(2, x, 1)), factor = FMA(excess, inverse, inverse);
    factor = FMA(FMA(-2 * x, factor, 1) - factor + excess, inverse, factor);
    scaled e = split_exp(exact_product(-x, x));
    return scale(FMA(factor, e.fraction.high, factor * e.fraction.low), e.exponent);
}

FUNCTION(double, erfc)(double x)
{
    double tail = positive_erfc(ABS(x));
    return x < 0 ? 2 - tail : tail;
}

FUNCTION(double, erf)(double x)
{
    double square = x * x;
    if (square < 1)
        return FMA(x, POLYNOMIAL(square, ERF_TERMS), x);
    return WITH_SIGN(1 - positive_erfc(ABS(x)), x);
}
