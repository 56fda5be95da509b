/* Times the loops of loops_fortran.F90, on the inputs and with the checksums of loops.c. */
#include "harness.h"

#define ROW_PREFIX "fortran_"
#include "loops.h"

int length = N, side = SIDE, edge = EDGE, matrix = MATRIX, bodies = BODIES;
int rows = ROWS, entries = PER_ROW, bins = BINS;
double scale = SCALE;

#define DECLARE(name) void name(void);
LOOPS(DECLARE)
void start(const double *a, const double *b), fortran_clear(void);
const double *fortran_fetch(void);

static void clear(void) { fortran_clear(); }
static const double *fetch(void) { return fortran_fetch(); }

int main(int argc, char **argv)
{
    (void)argc;
    double *a = allocate(N * sizeof *a), *b = allocate(N * sizeof *b);
    fill(a, b);
    start(a, b);
    LOOPS(MEASURE)
}
