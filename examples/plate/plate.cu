// The twin of plate.f90 in plain CUDA: the same steps, with kernels written by hand.

#include <chrono>
#include <cstdio>
#include <cstdlib>

// A block covers WIDTH by HEIGHT cells, and each of its threads one column of them.
constexpr int WIDTH = 256, HEIGHT = 8, WARP = 32, BANDS = 4;

static void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

// The place of a cell in an array that has a border around its n by n cells.
__device__ size_t bordered(int n, int i, int j)
{
    return size_t(j + 1) * (n + 2) + i + 1;
}

template <typename Work> __device__ void for_each_cell(int n, Work work)
{
    int i = blockIdx.x * WIDTH + threadIdx.x;
#pragma unroll
    for (int row = 0; row < HEIGHT; row++) {
        int j = blockIdx.y * HEIGHT + row;
        if (i < n && j < n)
            work(i, j);
    }
}

__global__ void heat_edge(int n, double *old)
{
    int i = blockIdx.x * WIDTH + threadIdx.x;
    if (i < n)
        old[bordered(n, i, -1)] = 100;
}

__global__ void average(int n, const double *__restrict__ old, double *__restrict__ next, double *change)
{
    double most = 0;
    for_each_cell(n, [&](int i, int j) {
        const double *cell = old + bordered(n, i, j);
        double mean = (cell[-1] + cell[1] + cell[-(n + 2)] + cell[n + 2]) / 4;
        next[size_t(j) * n + i] = mean;
        most = fmax(most, fabs(mean - *cell));
    });

    __shared__ double of_warp[WIDTH / WARP];
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        most = fmax(most, __shfl_down_sync(~0u, most, distance));
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = most;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (double each : of_warp)
            most = fmax(most, each);
        // Doubles that are not negative are in the same order as their bits.
        atomicMax(reinterpret_cast<long long *>(change), __double_as_longlong(most));
    }
}

__global__ void copy_back(int n, double *__restrict__ old, const double *__restrict__ next)
{
    for_each_cell(n, [&](int i, int j) { old[bordered(n, i, j)] = next[size_t(j) * n + i]; });
}

__global__ void count(int n, const double *old, int *cells)
{
    for_each_cell(n, [&](int i, int j) { atomicAdd(&cells[int(old[bordered(n, i, j)] / 25)], 1); });
}

template <typename T> static T *zeros(size_t length)
{
    T *array;
    check(cudaMalloc(&array, length * sizeof(T)));
    check(cudaMemset(array, 0, length * sizeof(T)));
    return array;
}

int main(int argc, char **argv)
{
    int n = argc == 3 ? std::atoi(argv[1]) : 0, sweeps = argc == 3 ? std::atoi(argv[2]) : 0;
    if (n < 1 || sweeps < 1) {
        std::fprintf(stderr, "usage: plate_cuda CELLS_A_SIDE SWEEPS\n");
        return 1;
    }
    double *old = zeros<double>(size_t(n + 2) * (n + 2)), *next = zeros<double>(size_t(n) * n);
    double *device_change = zeros<double>(1), change = 0;
    int *device_cells = zeros<int>(BANDS), cells[BANDS];
    dim3 blocks((n + WIDTH - 1) / WIDTH, (n + HEIGHT - 1) / HEIGHT);
    heat_edge<<<blocks.x, WIDTH>>>(n, old);
    check(cudaDeviceSynchronize());

    auto start = std::chrono::steady_clock::now();
    for (int sweep = 0; sweep < sweeps; sweep++) {
        check(cudaMemsetAsync(device_change, 0, sizeof change));
        average<<<blocks, WIDTH>>>(n, old, next, device_change);
        copy_back<<<blocks, WIDTH>>>(n, old, next);
        check(cudaMemcpy(&change, device_change, sizeof change, cudaMemcpyDeviceToHost));
    }
    std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;

    count<<<blocks, WIDTH>>>(n, old, device_cells);
    check(cudaGetLastError());
    check(cudaMemcpy(cells, device_cells, sizeof cells, cudaMemcpyDeviceToHost));

    std::printf("cells in each band: %d %d %d %d\n", cells[0], cells[1], cells[2], cells[3]);
    std::printf("last change: %8.6f\n", change);
    std::printf("one sweep: %d us\n", int(time.count() / sweeps));
}
