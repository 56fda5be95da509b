/* At -O0 a call of `exp` hides that of a routine from GCC, which would otherwise shorten the vector. */
#include "check.h"

#include <math.h>

enum { ROWS = 4, LENGTH = 1000 };

#pragma acc routine vector
static double raise_by_lanes(double *a, int n)
{
    double sum = 0;
#pragma acc loop vector reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += ++a[i] * exp(0.0 * i);
    return sum;
}

#pragma acc routine worker
static void raise_by_workers(double *a, int n)
{
#pragma acc loop worker vector
    for (int i = 0; i < n; i++)
        a[i]++;
}

CASE(a_vector_routine_runs_each_iteration_once)
{
    double a[ROWS * LENGTH] = {0}, zero = 0;
#pragma acc parallel num_gangs(2) vector_length(128) copy(a)
    {
        int n = LENGTH * exp(zero);
#pragma acc loop gang
        for (int row = 0; row < ROWS; row++) {
            double sum = raise_by_lanes(a + n * row, n);
#pragma acc loop vector
            for (int i = 0; i < n; i++)
                a[n * row + i] += sum;
        }
    }
    for (int i = 0; i < ROWS * LENGTH; i++)
        CHECK_EQ(a[i], 1 + LENGTH);
}

#pragma acc routine vector
static int fibonacci(int n)
{
    return n > 1 ? fibonacci(n - 1) + fibonacci(n - 2) : n;
}

#pragma acc routine gang
static void raise_by_gangs(double *a, int n)
{
#pragma acc loop gang vector
    for (int i = 0; i < n; i++)
        a[i]++;
}

CASE(routines_with_no_barrier_are_served)
{
    double a[LENGTH] = {0}, zero = 0;
#pragma acc parallel num_gangs(2) vector_length(128) copy(a)
    {
        int six = 6 * exp(zero);
        raise_by_gangs(a, LENGTH / 8 * fibonacci(six));
    }
    for (int i = 0; i < LENGTH; i++)
        CHECK_EQ(a[i], 1);
}

CASE(a_worker_routine_is_refused) // FAILS "calls a routine that GCC compiled for 32"
{
    double a[ROWS * LENGTH] = {0}, zero = 0;
#pragma acc parallel num_gangs(2) num_workers(2) vector_length(128) copy(a)
    {
        int n = LENGTH * exp(zero);
#pragma acc loop gang
        for (int row = 0; row < ROWS; row++)
            raise_by_workers(a + n * row, n);
    }
}
