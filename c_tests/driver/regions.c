/* Regions that several of the driver tests launch. */
#include "regions.h"

#include "check.h"

void run_region(void)
{
    enum { COUNT = 1000 };
    int squares[COUNT];
#pragma acc parallel loop copyout(squares)
    for (int i = 0; i < COUNT; i++)
        squares[i] = i * i;
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(squares[i], i * i);
}

void delay(int queue)
{
    int steps = running_on("gpu") && !is_simulated() ? 500000 : 1;
#pragma acc parallel num_gangs(1) async(queue)
    for (volatile int step = 0; step < steps; step++) {
    }
}

void assign(double *values, size_t count, double value, int queue)
{
#pragma acc parallel loop present(values[0 : count]) async(queue)
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

void increase(double *values, size_t count, double term, int queue)
{
#pragma acc parallel loop present(values[0 : count]) async(queue)
    for (size_t i = 0; i < count; i++)
        values[i] += term;
}

void assign_on_host(double *values, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

void check_all(const double *values, size_t count, double expected)
{
    for (size_t i = 0; i < count; i++)
        CHECK_EQ(values[i], expected);
}
