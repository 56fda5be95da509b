/* What the loops in C, Fortran and CUDA share: sizes, inputs, loop bodies and the timing.
   Each loop reports its time and a checksum of its output. Arguments name the loops to run. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1 << 24, SIDE = 4096, EDGE = 256, MATRIX = 1024, BODIES = 1 << 15 };
enum { ROWS = 1 << 20, PER_ROW = 16, BINS = 4096 };
#define SCALE 0.4

#ifndef ROW_PREFIX
#define ROW_PREFIX ""
#endif

#define TRIAD c[i] = a[i] + s * b[i]
#define STENCIL_2D \
    c[j * n + i] = 0.25 * (a[j * n + i - 1] + a[j * n + i + 1] + a[(j - 1) * n + i] + a[(j + 1) * n + i])
#define STENCIL_3D { \
    int at = (k * n + j) * n + i; \
    c[at] = a[at - 1] + a[at + 1] + a[at - n] + a[at + n] + a[at - n * n] + a[at + n * n] - 6 * a[at]; }
#define ROOT c[i] = sqrt(a[i] * a[i] + b[i] * b[i])
#define POWER c[i] = pow(a[i], 1.4) * b[i]
#define OPTION { \
    double d = (log(a[i] / b[i]) + 0.03) / sqrt(0.04 * b[i]); \
    c[i] = a[i] * erfc(-d) - b[i] * exp(-0.02 * a[i]); }
#define WAVE c[i] = sinf((float)a[i] * 20) * cosf((float)b[i] * 20) + expf(-(float)a[i]) + 2
#define DIVIDE \
    c[i] = -a[i] / 12 + 7 * b[i] / 12 + a[i] / s - b[i] / s + (a[i] - b[i]) / 3 + (a[i] + b[i]) / 6
#define GRAVITY { \
    double pull = 0; \
    for (int j = 0; j < n; j++) { \
        double dx = a[j] - a[i], dy = b[j] - b[i], r2 = dx * dx + dy * dy + 1e-3; \
        pull += fabs(dx) / (r2 * sqrt(r2)); \
    } \
    c[i] = pull; }
#define PRODUCT { \
    double sum = 0; \
    for (int k = 0; k < n; k++) \
        sum += a[j * n + k] * b[k * n + i]; \
    c[j * n + i] = sum; }
#define ENTRY (a[row * per_row + k] * b[(row + k * 37) & (n - 1)])
#define LIMITER(x, y) ((x) * (y) > 0 ? 2 * (x) * (y) / ((x) + (y)) : 0)

#define LOOPS(X) \
    X(triad) X(root) X(divide) X(stencil_collapsed) X(stencil_nested) X(stencil_3d) X(product) \
    X(sparse_rows) X(gravity) X(power) X(option) X(wave) X(routine) X(histogram) X(gang_only) \
    X(stencil_outer_only) X(kernels_1d) X(kernels_2d)

static void clear(void);
static const double *fetch(void);

static void fill(double *a, double *b)
{
    for (unsigned i = 0; i < N; i++) {
        a[i] = 0.5 + (i * 2654435761u >> 8) / 16777216.0;
        b[i] = 0.5 + (i * 40503u & 65535) / 65536.0;
    }
}

static int ascending(const void *left, const void *right)
{
    double x = *(const double *)left, y = *(const double *)right;
    return (x > y) - (x < y);
}

/* `launch` must end with its result complete. A slow one is timed once, not 25 times. */
static void measure(const char *name, void (*launch)(void), char **chosen)
{
    bool is_chosen = !*chosen;
    for (; *chosen; chosen++)
        is_chosen |= strcmp(*chosen, name) == 0;
    if (!is_chosen)
        return;

    clear();
    launch();
    const double *c = fetch();
    double times[25], sum = 0;
    for (int i = 0; i < N; i++)
        sum += c[i] * (1 + i % 7);
    int runs = 0;
    do {
        double start = now();
        launch();
        times[runs++] = now() - start;
    } while (runs < 25 && times[0] < 0.1);
    qsort(times, runs, sizeof *times, ascending);
    printf("loop_" ROW_PREFIX "%s %.1f us\n", name, times[runs / 2] * 1e6);
    printf("checksum_" ROW_PREFIX "%s %.15e sum\n", name, sum);
}

#define MEASURE(name) measure(#name, name, argv + 1);
