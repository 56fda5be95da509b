/* The maths functions that the optimiser puts in the place of the C library's.
   `make maths` compiles them to maths.ptx, which is what the library contains. */
#include "arithmetic.h"

#include "exponential.h"

#include "error_function.h"
#include "exact.h"
#include "logarithm.h"
#include "trigonometric.h"

#include "gamma.h"
