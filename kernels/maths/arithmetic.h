/* The instructions that C has no operator for, and numbers of twice the precision.
   ON_HOST stands in for the instructions, so that the functions can be measured without a GPU. */
#include <stdbool.h>
#include <stdint.h>

#include "constants.h"

#define HELPER static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(condition, 0)
#define INFINITE __builtin_inf()
#define NOT_A_NUMBER __builtin_nan("")

#define FMA(a, b, c) _Generic((a) + (b) + (c), float: __builtin_fmaf, double: __builtin_fma)(a, b, c)
#define ABS(x) _Generic(x, float: __builtin_fabsf, double: __builtin_fabs)(x)
#define WITH_SIGN(x, of) _Generic(x, float: __builtin_copysignf, double: __builtin_copysign)(x, of)
#define WHOLE_PART(x) _Generic(x, float: whole_part_f, double: whole_part)(x)
#define AS(type, x) (((union { __typeof__(x) from; type to; }){x}).to)

#define POLYNOMIAL(x, ...)                                                                          \
    ({                                                                                              \
        const __typeof__(x) terms[] = {__VA_ARGS__};                                                \
        __typeof__(x) value = terms[0];                                                             \
        _Pragma("GCC unroll 32") for (unsigned i = 1; i < sizeof terms / sizeof *terms; i++)        \
            value = FMA(value, x, terms[i]);                                                        \
        value;                                                                                      \
    })

#ifdef ON_HOST
#define FUNCTION(type, name) static type own_##name
#define INSTRUCTION(type, text, on_host, ...) ((type)(on_host))
#else
#define FUNCTION(type, name) _Pragma("acc routine seq") type __acc_rs_inline_##name
#define INSTRUCTION(type, text, on_host, ...)                                                       \
    ({                                                                                              \
        type result;                                                                                \
        __asm__(text : "=r"(result) : __VA_ARGS__);                                                 \
        result;                                                                                     \
    })
#endif

HELPER int32_t high_word(double x)
{
    return INSTRUCTION(int32_t, "{ .reg .b32 low; mov.b64 {low, %0}, %1; }",
                       AS(uint64_t, x) >> 32, "r"(x));
}

HELPER int32_t low_word(double x)
{
    return INSTRUCTION(int32_t, "{ .reg .b32 high; mov.b64 {%0, high}, %1; }",
                       AS(uint64_t, x), "r"(x));
}

HELPER double of_words(uint32_t high, uint32_t low)
{
    return INSTRUCTION(double, "mov.b64 %0, {%1, %2};", AS(double, (uint64_t)high << 32 | low),
                       "r"(low), "r"(high));
}

HELPER uint64_t high_product(uint64_t a, uint64_t b)
{
    return INSTRUCTION(uint64_t, "mul.hi.u64 %0, %1, %2;", (unsigned __int128)a * b >> 64, "r"(a), "r"(b));
}

HELPER double whole_part(double x)
{
    return INSTRUCTION(double, "cvt.rzi.f64.f64 %0, %1;", __builtin_trunc(x), "r"(x));
}

HELPER float whole_part_f(float x)
{
    return INSTRUCTION(float, "cvt.rzi.f32.f32 %0, %1;", __builtin_truncf(x), "r"(x));
}

HELPER double root(double x)
{
    return INSTRUCTION(double, "sqrt.rn.f64 %0, %1;", __builtin_sqrt(x), "r"(x));
}

/* 1 / x to 57 bits before rounding, where both are normal. The instruction gives 19. */
HELPER double reciprocal(double x)
{
    double rough = INSTRUCTION(double, "rcp.approx.ftz.f64 %0, %1;",
                               of_words(high_word(1 / of_words(high_word(x), 0)), 0), "r"(x));
    double error = FMA(-x, rough, 1);
    return FMA(FMA(error, error, error), rough, rough);
}

/* A number that is the sum of two, of which the second is much the smaller. */
typedef struct {
    double high, low;
} wide;

/* Exact if `large` has the larger exponent, or is zero. */
HELPER wide ordered_sum(double large, double small)
{
    double high = large + small;
    return (wide){high, large - high + small};
}

HELPER wide exact_sum(double a, double b)
{
    double high = a + b, part = high - a;
    return (wide){high, (a - (high - part)) + (b - part)};
}

HELPER wide exact_product(double a, double b)
{
    double high = a * b;
    return (wide){high, FMA(a, b, -high)};
}

HELPER wide times(wide a, double b)
{
    wide product = exact_product(a.high, b);
    return (wide){product.high, FMA(a.low, b, product.low)};
}

HELPER wide wide_product(wide a, wide b)
{
    wide product = times(a, b.high);
    return (wide){product.high, FMA(a.high, b.low, product.low)};
}

HELPER wide wide_sum(wide a, wide b)
{
    wide sum = exact_sum(a.high, b.high);
    return (wide){sum.high, sum.low + (a.low + b.low)};
}

HELPER wide normalised(wide a) { return ordered_sum(a.high, a.low); }

HELPER wide wide_quotient(wide a, wide b)
{
    a = normalised(a), b = normalised(b);
    double inverse = reciprocal(b.high), high = a.high * inverse;
    return (wide){high, (FMA(-high, b.high, a.high) + FMA(-high, b.low, a.low)) * inverse};
}

/* For a > 0. */
HELPER wide wide_root(wide a)
{
    a = normalised(a);
    double high = root(a.high);
    return (wide){high, (FMA(-high, high, a.high) + a.low) * reciprocal(2 * high)};
}

HELPER double rounded(wide a) { return a.high + a.low; }
