/* Regions on the host's cores, as -acc=multicore builds them. OpenMP is off for this file's own directives. */
#include "check.h"

enum { N = 4000, ROWS = 70 };

/* The tests give the program three cores. */
enum { CORES = 3 };

static _Thread_local char thread_mark;

int omp_get_num_threads(void);

static int count_changes(char *const *marks)
{
    int changes = 0;
    for (int i = 1; i < N; i++) changes += marks[i] != marks[i - 1];
    return changes;
}

CASE(a_gang_loop_is_shared_among_the_cores)
{
    static char *marks[N];
#pragma acc parallel loop
    for (int i = 0; i < N; i++) marks[i] = &thread_mark;
    CHECK_EQ(count_changes(marks), CORES - 1);
}

CASE(kernels_is_shared_among_the_cores_inside_a_data_construct)
{
    static char *marks[N];
#pragma acc data copyout(marks)
    {
#pragma acc kernels
        for (int i = 0; i < N; i++) marks[i] = &thread_mark;
    }
    CHECK_EQ(count_changes(marks), CORES - 1);
}

CASE(a_false_condition_and_serial_keep_one_core)
{
    static char *marks[N];
    volatile int is_wanted = 0;
#pragma acc parallel loop if (is_wanted)
    for (int i = 0; i < N; i++) marks[i] = &thread_mark;
    CHECK_EQ(count_changes(marks), 0);
#pragma acc serial loop gang
    for (int i = 0; i < N; i++) marks[i] = &thread_mark;
    CHECK_EQ(count_changes(marks), 0);
}

CASE(the_programs_own_openmp_stays_off)
{
    int threads = 0;
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#pragma omp parallel num_threads(2)
    threads = omp_get_num_threads();
    CHECK_EQ(threads, 1);
}

CASE(inner_indexes_and_scratch_values_are_each_threads_own)
{
    static long sums[N];
    long total = 0, sum;
    int k, work[ROWS];
#pragma acc parallel loop gang private(work)
    for (int i = 0; i < N; i++) {
        sum = 0;
#pragma acc loop vector
        for (k = 0; k < ROWS; k++) work[k] = i + k;
        for (k = 0; k < ROWS; k++) sum += work[k];
        sums[i] = sum;
        total += sum;
    }
    for (int i = 0; i < N; i++) CHECK_EQ(sums[i], (long)ROWS * i + ROWS * (ROWS - 1) / 2);
    CHECK_EQ(total, (long)ROWS * N * (N - 1) / 2 + (long)N * ROWS * (ROWS - 1) / 2);
}

CASE(a_region_changes_only_its_own_copy_of_a_scalar)
{
    static int values[N];
    int scale = 1, mapped = 1;
#pragma acc parallel copy(mapped)
    {
        scale = 5;
        mapped = 7;
#pragma acc loop gang
        for (int i = 0; i < N; i++) values[i] = scale;
    }
    CHECK_EQ(values[N - 1], 5);
    CHECK_EQ(scale, 1);
    CHECK_EQ(mapped, 7);
}
