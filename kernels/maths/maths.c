/* The maths functions that the optimiser puts in the place of the C library's.
   `make maths` compiles them to maths.ptx, which is what the library contains. */
#include "arithmetic.h"

#include "exponential.h"

#include "error_function.h"
#include "logarithm.h"
#include "trigonometric.h"

/* With the number just below a half, no sum is rounded up past the next integer. */
HELPER double nearest(double x) { return whole_part(x + WITH_SIGN(0x1.fffffffffffffp-2, x)); }
HELPER float nearest_f(float x) { return whole_part_f(x + WITH_SIGN(0x1.fffffep-2f, x)); }

FUNCTION(double, round)(double x) { return nearest(x); }
FUNCTION(float, roundf)(float x) { return nearest_f(x); }
FUNCTION(long, lround)(double x) { return nearest(x); }
FUNCTION(long, lroundf)(float x) { return nearest_f(x); }
