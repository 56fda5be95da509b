/* Measures each maths function against MPFR, and fails where one is beyond its bound.
   With OpenACC it measures what runs on the device. With ON_HOST it measures kernels/maths on the host.
   Usage: maths [ARGUMENTS_PER_FUNCTION [FUNCTION]] */
#define _GNU_SOURCE
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpfr.h>

#ifdef ON_HOST
#include "../../kernels/maths/maths.c"
#define DOUBLE(name) own_##name
#define SINGLE(name) own_##name##f
#define WIDENED(name) (float)own_##name
#else
#define DOUBLE(name) name
#define SINGLE(name) name##f
#define WIDENED(name) name##f
#endif

/* Name, how its float is computed, operands, the bounds in ulp, and the range where it is most used. */
#define FUNCTIONS(X)                                                                               \
    X(exp, SINGLE, 1, 1, 1, -750, 750)                                                             \
    X(exp2, WIDENED, 1, 1, 1, -1080, 1080)                                                         \
    X(exp10, WIDENED, 1, 1, 1, -330, 330)                                                          \
    X(expm1, WIDENED, 1, 1, 1, -2, 2)                                                              \
    X(log, SINGLE, 1, 1, 1, 0, 4)                                                                  \
    X(log2, WIDENED, 1, 1, 1, 0, 4)                                                                \
    X(log10, WIDENED, 1, 1, 1, 0, 4)                                                               \
    X(log1p, WIDENED, 1, 1, 1, -1, 2)                                                              \
    X(pow, WIDENED, 2, 1, 1, 0, 4)                                                                 \
    X(cbrt, WIDENED, 1, 1, 1, -8, 8)                                                               \
    X(hypot, WIDENED, 2, 2, 1, -4, 4)                                                              \
    X(sin, SINGLE, 1, 1, 1, -40000, 40000)                                                         \
    X(cos, SINGLE, 1, 1, 1, -40000, 40000)                                                         \
    X(tan, WIDENED, 1, 2, 1, -100, 100)                                                            \
    X(asin, WIDENED, 1, 2, 1, -1, 1)                                                               \
    X(acos, WIDENED, 1, 2, 1, -1, 1)                                                               \
    X(atan, WIDENED, 1, 2, 1, -4, 4)                                                               \
    X(atan2, WIDENED, 2, 2, 1, -4, 4)                                                              \
    X(sinh, WIDENED, 1, 2, 1, -2, 2)                                                               \
    X(cosh, WIDENED, 1, 1, 1, -2, 2)                                                               \
    X(tanh, WIDENED, 1, 1, 1, -1, 1)                                                               \
    X(asinh, WIDENED, 1, 1, 1, -4, 4)                                                              \
    X(acosh, WIDENED, 1, 1, 1, 1, 4)                                                               \
    X(atanh, WIDENED, 1, 1, 1, -1, 1)                                                              \
    X(tgamma, WIDENED, 1, 2, 1, -190, 175)                                                         \
    X(erf, WIDENED, 1, 2, 1, -3, 3)                                                                \
    X(erfc, WIDENED, 1, 5, 1, -2, 28)                                                              \
    X(round, SINGLE, 1, 0, 0, -4, 4)                                                               \
    X(fmod, SINGLE, 2, 0, 0, -100, 100)                                                            \
    X(ldexp, SINGLE, SCALED, 0.5, 0.5, -2200, 2200)                                                \
    INSTRUCTIONS(X)

#ifdef ON_HOST
#define INSTRUCTIONS(X)
#else
#define INSTRUCTIONS(X)                                                                            \
    X(sqrt, SINGLE, 1, 0.5, 0.5, 0, 4)                                                             \
    X(floor, SINGLE, 1, 0, 0, -4, 4)                                                               \
    X(ceil, SINGLE, 1, 0, 0, -4, 4)                                                                \
    X(trunc, SINGLE, 1, 0, 0, -4, 4)                                                               \
    X(rint, SINGLE, 1, 0, 0, -4, 4)                                                                \
    X(fmin, SINGLE, 2, 0, 0, -4, 4)                                                                \
    X(fmax, SINGLE, 2, 0, 0, -4, 4)
#endif

#undef mpfr_round
#undef mpfr_floor
#undef mpfr_ceil
#undef mpfr_trunc
#define mpfr_round mpfr_rint_round
#define mpfr_floor mpfr_rint_floor
#define mpfr_ceil mpfr_rint_ceil
#define mpfr_trunc mpfr_rint_trunc
#define mpfr_tgamma mpfr_gamma
#define mpfr_ldexp mpfr_mul_2si
#define mpfr_fmin mpfr_min
#define mpfr_fmax mpfr_max

#ifdef ON_HOST
#define ON_DEVICE
#else
#define ON_DEVICE _Pragma("acc parallel loop copyin(x[0:n], y[0:n]) copyout(out[0:n])")
#endif

#define OPERANDS_1(x, y) x
#define OPERANDS_2(x, y) x, y
#define OPERANDS_SCALED(x, y) x, AS_EXPONENT(y)
#define EXACT_OPERANDS_1 OPERANDS_1
#define EXACT_OPERANDS_2 OPERANDS_2
#define EXACT_OPERANDS_SCALED(x, y) OPERANDS_SCALED(x, mpfr_get_d(y, MPFR_RNDN))
#define AS_EXPONENT(y) (fabs(y) < 1e6 ? (int)(y) : 0)
#define CALL(function, ...) function(__VA_ARGS__)
#define DEFINE(name, single, operands, ...)                                                        \
    static void run_##name(int n, const double *x, const double *y, double *out, int is_single)    \
    {                                                                                              \
        (void)y;                                                                                   \
        ON_DEVICE                                                                                  \
        for (int i = 0; i < n; i++)                                                                \
            out[i] = is_single ? single(name)(OPERANDS_##operands((float)x[i], (float)y[i]))       \
                               : DOUBLE(name)(OPERANDS_##operands(x[i], y[i]));                    \
    }                                                                                              \
    static void exact_##name(mpfr_t out, mpfr_t x, mpfr_t y)                                       \
    {                                                                                              \
        (void)y;                                                                                   \
        CALL(mpfr_##name, out, EXACT_OPERANDS_##operands(x, y), MPFR_RNDN);                        \
    }
FUNCTIONS(DEFINE)

static const struct function {
    const char *name;
    void (*run)(int, const double *, const double *, double *, int);
    void (*exact)(mpfr_t, mpfr_t, mpfr_t);
    double bounds[2], low, high;
} functions[] = {
#define ROW(name, single, operands, bound, single_bound, low, high)                                \
    {#name, run_##name, exact_##name, {bound, single_bound}, low, high},
    FUNCTIONS(ROW)};

/* Each is also taken with the other sign, and in all pairs. One is the double nearest a multiple of pi/2. */
static const double specials[] = {
    0, 0x1p-1074, 0x1p-1022, 0x1p-149, 0x1p-126, 0x1p-30, 0x1.fffffffffffffp-2, 0.5, 1, 1.5, 2, 2.5,
    3, 10, M_PI_2, M_PI, 27, 88.7, 103.9, 709.7, 710.4, 745.1, 0x1p15, 0x1p30, 0x1p52 + 1, 0x1p53,
    6381956970095103 * 0x1p797, FLT_MAX, DBL_MAX, INFINITY, NAN};
enum { SPECIALS = 2 * sizeof specials / sizeof *specials };

static double special(int index) { return index % 2 ? -specials[index / 2] : specials[index / 2]; }

static double uniform(double low, double high)
{
    return low + (high - low) * (drand48() + drand48() * 0x1p-48);
}

/* In turn: the usual range, any size, sizes near 1, and numbers near 1 or near a multiple of pi/2. */
static double argument(const struct function *function, int kind, int is_single)
{
    double sign = drand48() < 0.5 ? -1 : 1;
    switch (kind % 4) {
    case 0: return uniform(function->low, function->high);
    case 1: return sign * exp2(is_single ? uniform(-150, 128) : uniform(-1075, 1024));
    case 2: return sign * exp2(uniform(-10, 10));
    default:
        return kind % 8 == 3 ? 1 + sign * exp2(uniform(-50, 0)) : rint(exp2(uniform(0, 34))) * M_PI_2;
    }
}

/* A wrong NaN, infinity or sign of zero is an infinite error. */
static double error_in_ulp(double found, mpfr_t exact, int is_single)
{
    double nearest = is_single ? mpfr_get_flt(exact, MPFR_RNDN) : mpfr_get_d(exact, MPFR_RNDN);
    if (isnan(nearest) || isnan(found))
        return isnan(nearest) && isnan(found) ? 0 : INFINITY;
    if (!signbit(nearest) != !signbit(found))
        return INFINITY;
    if (isinf(nearest) || mpfr_zero_p(exact))
        return nearest == found ? 0 : INFINITY;
    long unit = fmax(mpfr_get_exp(exact) - (is_single ? 24 : 53), is_single ? -149 : -1074);
    mpfr_sub_d(exact, exact, found, MPFR_RNDN);
    mpfr_mul_2si(exact, exact, -unit, MPFR_RNDN);
    return fabs(mpfr_get_d(exact, MPFR_RNDN));
}

static int is_within_bound(const struct function *function, int count, int is_single)
{
    double *x = malloc(3 * sizeof *x * count), *y = x + count, *out = y + count, worst = 0;
    for (int i = 0; i < count; i++) {
        int is_special = i < SPECIALS * SPECIALS;
        x[i] = is_special ? special(i % SPECIALS) : argument(function, i, is_single);
        y[i] = is_special ? special(i / SPECIALS) : argument(function, i / 8, is_single);
        /* A power is hardest to get right where it is just in range. */
        if (!is_special && strcmp(function->name, "pow") == 0 && i / 32 % 2)
            y[i] = uniform(-1, 1) * (is_single ? 104 : 745) / log(fabs(x[i]));
        if (is_single)
            x[i] = (float)x[i], y[i] = (float)y[i];
    }
    function->run(count, x, y, out, is_single);

    int at = 0;
    mpfr_t exact, first, second;
    mpfr_inits2(96, exact, first, second, NULL);
    for (int i = 0; i < count; i++) {
        mpfr_set_d(first, x[i], MPFR_RNDN);
        mpfr_set_d(second, y[i], MPFR_RNDN);
        function->exact(exact, first, second);
        double error = error_in_ulp(out[i], exact, is_single);
        if (error > worst)
            worst = error, at = i;
    }
    int is_within = worst <= function->bounds[is_single];
    printf("%s%s %.3f", function->name, is_single ? "f" : "", worst);
    if (!is_within)
        printf(" FAILED: %a from %a, %a", out[at], x[at], y[at]);
    printf("\n");
    mpfr_clears(exact, first, second, NULL);
    free(x);
    return is_within;
}

int main(int argc, char **argv)
{
    int count = SPECIALS * SPECIALS + (argc > 1 ? atoi(argv[1]) : 20000), failures = 0;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        for (int is_single = 0; is_single < 2; is_single++)
            if (argc < 3 || strcmp(argv[2], functions[i].name) == 0)
                failures += !is_within_bound(&functions[i], count, is_single);
    return failures != 0;
}
