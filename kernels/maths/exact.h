/* The functions whose results are exact: rounding to integers, remainders and scaling by powers of two. */

/* With the number just below a half, no sum is rounded up past the next integer. */
HELPER double nearest(double x) { return whole_part(x + WITH_SIGN(0x1.fffffffffffffp-2, x)); }
HELPER float nearest_f(float x) { return whole_part_f(x + WITH_SIGN(0x1.fffffep-2f, x)); }

FUNCTION(double, round)(double x) { return nearest(x); }
FUNCTION(float, roundf)(float x) { return nearest_f(x); }
FUNCTION(long, lround)(double x) { return nearest(x); }
FUNCTION(long, lroundf)(float x) { return nearest_f(x); }

/* The remainder of a / b, where the quotient is small enough to be an exact integer.
   The division may round up to the next integer, and then the divisor is added back. */
#define SHORT_REMAINDER(a, b)                                                                       \
    ({                                                                                              \
        __typeof__(a) rest = FMA(-WHOLE_PART(a / b), b, a);                                         \
        rest < 0 ? rest + b : rest;                                                                 \
    })

/* Long division in the given base. Nearly all quotients have one digit. */
#define REMAINDER(x, y, base)                                                                       \
    ({                                                                                              \
        __typeof__(x) left = ABS(x), divisor = ABS(y), digit = divisor;                             \
        if (RARELY(!(left < (__typeof__(x))INFINITE && divisor > 0)))                               \
            left = NOT_A_NUMBER;                                                                    \
        while (RARELY(digit * base < left))                                                         \
            digit *= base;                                                                          \
        for (; left >= divisor; digit *= 1 / base)                                                  \
            left = SHORT_REMAINDER(left, digit);                                                    \
        WITH_SIGN(left, x);                                                                         \
    })

FUNCTION(double, fmod)(double x, double y) { return REMAINDER(x, y, 0x1p50); }
FUNCTION(float, fmodf)(float x, float y) { return REMAINDER(x, y, 0x1p21f); }

/* The factor that may make the result subnormal comes last and is small, so only it rounds. */
FUNCTION(double, ldexp)(double x, int32_t exponent)
{
    for (int round = 0; round < 2 && RARELY(exponent > 1023 || exponent < -1022); round++) {
        int32_t part = exponent > 0 ? 1023 : -1022 + 53;
        x *= power_of_two(part), exponent -= part;
    }
    return x * power_of_two(exponent > 1023 ? 1023 : exponent < -1022 ? -1022 : exponent);
}

FUNCTION(float, ldexpf)(float x, int32_t exponent)
{
    return x * power_of_two(exponent > 300 ? 300 : exponent < -300 ? -300 : exponent);
}
