/* Loops as OpenACC programs commonly write them. loops.cu has each as a plain CUDA kernel.
   The sizes are variables, as in a real program, so the compiler cannot fold them. */
#include "harness.h"
#include "loops.h"

static double *a_, *b_, *c_;
int length = N, side = SIDE, edge = EDGE, matrix = MATRIX, bodies = BODIES, rows = ROWS, entries = PER_ROW;
double scale = SCALE;
#define ARRAYS(size) double *restrict a = a_, *restrict b = b_, *restrict c = c_, s = scale; int n = size; (void)a, (void)b, (void)s
#define DO(x) _Pragma(#x)
#define ON_ARRAYS(construct) DO(acc construct present(a[0:N], b[0:N], c[0:N]))
#define ELEMENTWISE(name, BODY) static void name(void) { ARRAYS(length); ON_ARRAYS(parallel loop) for (int i = 0; i < n; i++) BODY; }

ELEMENTWISE(triad, TRIAD)
ELEMENTWISE(root, ROOT)
ELEMENTWISE(power, POWER)
ELEMENTWISE(option, OPTION)
ELEMENTWISE(wave, WAVE)
ELEMENTWISE(divide, DIVIDE)

static void stencil_collapsed(void) {
  ARRAYS(side);
  ON_ARRAYS(parallel loop collapse(2))
  for (int j = 1; j < n - 1; j++) for (int i = 1; i < n - 1; i++) STENCIL_2D;
}
static void stencil_nested(void) {
  ARRAYS(side);
  ON_ARRAYS(parallel loop)
  for (int j = 1; j < n - 1; j++) {
#pragma acc loop
    for (int i = 1; i < n - 1; i++) STENCIL_2D;
  }
}
static void stencil_3d(void) {
  ARRAYS(edge);
  ON_ARRAYS(parallel loop collapse(3))
  for (int k = 1; k < n - 1; k++) for (int j = 1; j < n - 1; j++) for (int i = 1; i < n - 1; i++) STENCIL_3D;
}
/* The next four lean on the compiler to find the rest of the parallelism, as NVIDIA's does. */
static void stencil_outer_only(void) {
  ARRAYS(side);
  ON_ARRAYS(parallel loop)
  for (int j = 1; j < n - 1; j++) for (int i = 1; i < n - 1; i++) STENCIL_2D;
}
static void gang_only(void) {
  ARRAYS(length);
  ON_ARRAYS(parallel loop gang)
  for (int i = 0; i < n; i++) TRIAD;
}
static void kernels_1d(void) {
  ARRAYS(length);
  ON_ARRAYS(kernels)
  for (int i = 0; i < n; i++) TRIAD;
}
static void kernels_2d(void) {
  ARRAYS(side);
  ON_ARRAYS(kernels loop independent)
  for (int j = 1; j < n - 1; j++) {
#pragma acc loop independent
    for (int i = 1; i < n - 1; i++) STENCIL_2D;
  }
}
static void gravity(void) {
  ARRAYS(bodies);
  ON_ARRAYS(parallel loop)
  for (int i = 0; i < n; i++) GRAVITY;
}
static void product(void) {
  ARRAYS(matrix);
  ON_ARRAYS(parallel loop collapse(2))
  for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) PRODUCT;
}
static void sparse_rows(void) {
  ARRAYS(rows);
  int per_row = entries;
  ON_ARRAYS(parallel loop)
  for (int row = 0; row < n; row++) {
    double sum = 0;
#pragma acc loop reduction(+ : sum)
    for (int k = 0; k < per_row; k++) sum += ENTRY;
    c[row] = sum;
  }
}
#pragma acc routine seq
__attribute__((noinline)) static void limit(const double *x, const double *y, double *out) { *out = LIMITER(*x, *y); }
static void routine(void) {
  ARRAYS(length);
  ON_ARRAYS(parallel loop)
  for (int i = 0; i < n; i++) { double x = a[i] - 1, y = b[i] - 1, out; limit(&x, &y, &out); c[i] = out + 1; }
}
static void histogram(void) {
  ARRAYS(length);
  ON_ARRAYS(parallel loop)
  for (int i = 0; i < n; i++) {
    int bin = (a[i] - 0.5) * BINS;
#pragma acc atomic update
    c[bin] += b[i];
  }
}

static void clear(void) { ARRAYS(length); ON_ARRAYS(parallel loop) for (int i = 0; i < n; i++) c[i] = 0; }
static const double *fetch(void) {
#pragma acc update self(c_[0:N])
  return c_;
}
int main(int argc, char **argv) {
  (void)argc;
  a_ = allocate(N * sizeof *a_); b_ = allocate(N * sizeof *b_); c_ = allocate(N * sizeof *c_);
  fill(a_, b_);
#pragma acc enter data copyin(a_[0:N], b_[0:N]) create(c_[0:N])
  LOOPS(MEASURE)
}
