// The loops of loops.c as a CUDA programmer first writes them: a thread a point, no shared memory, no fast maths.
extern "C" {
#include "harness.h"
}
#include "loops.h"

static double *a_, *b_, *c_, *host;
#define KERNEL(name) __global__ void name##_(const double *__restrict__ a, const double *__restrict__ b, double *__restrict__ c, double s, int n, int per_row)
#define LAUNCH(name, kernel, n, grid, block) static void name() { \
  kernel##_<<<grid, block>>>(a_, b_, c_, SCALE, n, PER_ROW); if (cudaDeviceSynchronize()) exit(1); }
#define THREAD (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define ELEMENTWISE(name, BODY) KERNEL(name) { int i = THREAD; if (i < n) BODY; } LAUNCH(name, name, N, N / 256, 256)

ELEMENTWISE(triad, TRIAD)
ELEMENTWISE(root, ROOT)
ELEMENTWISE(power, POWER)
ELEMENTWISE(option, OPTION)
ELEMENTWISE(wave, WAVE)
ELEMENTWISE(divide, DIVIDE)
ELEMENTWISE(routine, c[i] = LIMITER(a[i] - 1, b[i] - 1) + 1)
ELEMENTWISE(histogram, atomicAdd(c + (int)((a[i] - 0.5) * BINS), b[i]))
LAUNCH(gang_only, triad, N, N / 256, 256)
LAUNCH(kernels_1d, triad, N, N / 256, 256)

KERNEL(plane) { int i = THREAD, j = blockIdx.y + 1; if (i > 0 && i < n - 1) STENCIL_2D; }
#define PLANE(name) LAUNCH(name, plane, SIDE, dim3(SIDE / 256, SIDE - 2), 256)
PLANE(stencil_collapsed) PLANE(stencil_nested) PLANE(stencil_outer_only) PLANE(kernels_2d)

KERNEL(stencil_3d) { int i = THREAD, j = blockIdx.y + 1, k = blockIdx.z + 1; if (i > 0 && i < n - 1) STENCIL_3D; }
LAUNCH(stencil_3d, stencil_3d, EDGE, dim3(EDGE / 256, EDGE - 2, EDGE - 2), 256)
KERNEL(gravity) { int i = THREAD; GRAVITY; }
LAUNCH(gravity, gravity, BODIES, BODIES / 128, 128)
KERNEL(product) { int i = THREAD, j = blockIdx.y; PRODUCT; }
LAUNCH(product, product, MATRIX, dim3(MATRIX / 256, MATRIX), 256)
KERNEL(sparse_rows) {
  int row = THREAD / 32;
  double sum = 0;
  for (int k = threadIdx.x % 32; k < per_row; k += 32) sum += ENTRY;
  for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) c[row] = sum;
}
LAUNCH(sparse_rows, sparse_rows, ROWS, ROWS / 8, 256)

static void clear() { cudaMemset(c_, 0, N * sizeof *c_); }
static const double *fetch() { cudaMemcpy(host, c_, N * sizeof *c_, cudaMemcpyDeviceToHost); return host; }
int main(int, char **argv) {
  host = (double *)malloc(2 * N * sizeof *host);
  fill(host, host + N);
  cudaMalloc(&a_, N * sizeof *a_); cudaMalloc(&b_, N * sizeof *b_); cudaMalloc(&c_, N * sizeof *c_);
  cudaMemcpy(a_, host, N * sizeof *a_, cudaMemcpyHostToDevice);
  cudaMemcpy(b_, host + N, N * sizeof *b_, cudaMemcpyHostToDevice);
  LOOPS(MEASURE)
}
