/* NVIDIA's idioms in the C that plain GCC takes. Each case opens with what NVIDIA's compilers accept. */
#include <omp.h>
#include <openacc.h>
#include <stdlib.h>

#include "check.h"

enum { N = 100 };

static void check_squares(const double *values)
{
    for (int i = 0; i < N; i++)
        CHECK_EQ(values[i], i * i);
}

static void fill_with_squares(double *values, int n)
{
#pragma acc parallel loop copyout(values[0 : n])
    for (int i = 0; i < n; i++)
        values[i] = i * i;
}

/* #pragma acc init, #pragma acc set device_num(n) default_async(3), #pragma acc shutdown */
CASE(routines_replace_init_set_and_shutdown)
{
    const acc_device_t type = acc_get_device_type();
    const int last = acc_get_num_devices(type) - 1;
    double values[N];
    acc_init(type);
    acc_set_device_num(last, type);
    acc_set_default_async(3);
    fill_with_squares(values, N);
    CHECK_EQ(acc_get_device_num(type), last);
    CHECK_EQ(acc_get_default_async(), 3);
    acc_shutdown(type);
    check_squares(values);
}

/* #pragma acc kernels around a loop over a pointer, with no data clause */
CASE(a_data_clause_gives_a_pointers_extent)
{
    double *values = calloc(N, sizeof *values);
    fill_with_squares(values, N);
    check_squares(values);
    free(values);
}

/* #pragma acc parallel loop, written inside #pragma omp parallel */
CASE(openmp_threads_call_a_function_with_the_directive)
{
    double values[3][N] = {{0}};
#pragma omp parallel num_threads(3)
    fill_with_squares(values[omp_get_thread_num()], N);
    for (int thread = 0; thread < 3; thread++)
        check_squares(values[thread]);
}

#pragma acc routine seq
__attribute__((noinline)) static double square(double x) { return x * x; }

/* a call to a function of the same file that has no directive */
CASE(a_called_function_is_marked_as_a_routine)
{
    double values[N];
#pragma acc parallel loop copyout(values)
    for (int i = 0; i < N; i++)
        values[i] = square(i);
    check_squares(values);
}

/* #pragma acc parallel loop device_type(nvidia) vector_length(128) */
CASE(tuning_clauses_stand_without_device_type)
{
    double values[N];
#pragma acc parallel loop vector_length(128) copyout(values)
    for (int i = 0; i < N; i++)
        values[i] = i * i;
    check_squares(values);
}

/* #pragma acc enter data copyin(rows[0:2][0:N]), where rows is a double ** */
CASE(an_array_of_pointers_is_mapped_row_by_row)
{
    double first[N] = {0}, second[N] = {0}, *pointers[] = {first, second}, **rows = pointers;
#pragma acc enter data copyin(rows[0 : 2])
    for (int row = 0; row < 2; row++) {
        acc_copyin(rows[row], sizeof first);
        acc_attach((void **)&rows[row]);
    }
#pragma acc parallel loop collapse(2) present(rows[0 : 2])
    for (int row = 0; row < 2; row++)
        for (int i = 0; i < N; i++)
            rows[row][i] = i * i;
    for (int row = 0; row < 2; row++) {
        acc_detach((void **)&rows[row]);
        acc_copyout(rows[row], sizeof first);
    }
#pragma acc exit data delete(rows[0 : 2])
    check_squares(first);
    check_squares(second);
}
