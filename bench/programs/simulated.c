/* Kernels of several kinds, to time on the simulator. The argument names one. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { SIDE = 1024, CELLS = SIDE * SIDE, MATRIX = 256, PASSES = 8 };

static void triad(double *a, double *b)
{
#pragma acc parallel loop present(a[0 : CELLS], b[0 : CELLS])
    for (int i = 0; i < CELLS; i++)
        b[i] = 2 * a[i] - 1;
}

static void stencil(double *a, double *b)
{
#pragma acc parallel loop collapse(2) present(a[0 : CELLS], b[0 : CELLS])
    for (int j = 1; j < SIDE - 1; j++)
        for (int i = 1; i < SIDE - 1; i++) {
            int at = j * SIDE + i;
            b[at] = (a[at - 1] + a[at + 1] + a[at - SIDE] + a[at + SIDE]) / 4;
        }
}

static void reduction(double *a, double *b)
{
    double sum = 0;
#pragma acc parallel loop reduction(+ : sum) present(a[0 : CELLS], b[0 : CELLS])
    for (int i = 0; i < CELLS; i++)
        sum += a[i] * b[i];
    check(sum == CELLS, "the sum");
}

static void matrices(double *a, double *b)
{
#pragma acc parallel loop collapse(2) present(a[0 : CELLS], b[0 : CELLS])
    for (int j = 0; j < MATRIX; j++)
        for (int i = 0; i < MATRIX; i++) {
            double sum = 0;
#pragma acc loop seq
            for (int k = 0; k < MATRIX / 4; k++)
                sum += a[j * MATRIX + k] * a[k * MATRIX + i];
            b[j * MATRIX + i] = sum / (MATRIX / 4);
        }
}

static void maths(double *a, double *b)
{
#pragma acc parallel loop present(a[0 : CELLS], b[0 : CELLS])
    for (int i = 0; i < CELLS / 4; i++)
        b[i] = round(exp(log(a[i] + i % 97)) - i % 97);
}

static void one_lane(double *a, double *b)
{
#pragma acc parallel num_gangs(1) present(a[0 : CELLS], b[0 : CELLS])
    for (int i = 1; i < CELLS / 4; i++)
        b[i] = b[i - 1] * a[i];
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(double *, double *);
    } kernels[] = {{"triad", triad},       {"stencil", stencil}, {"reduction", reduction},
                   {"matrices", matrices}, {"maths", maths},     {"one_lane", one_lane}};
    void (*run)(double *, double *) = NULL;
    for (size_t i = 0; argc == 2 && i < sizeof kernels / sizeof *kernels; i++)
        if (strcmp(argv[1], kernels[i].name) == 0)
            run = kernels[i].run;
    check(run, "the kernel's name");

    /* Each kernel makes ones of ones. */
    double *a = allocate(CELLS * sizeof *a), *b = allocate(CELLS * sizeof *b);
    for (int i = 0; i < CELLS; i++)
        a[i] = b[i] = 1;
#pragma acc data copyin(a[0 : CELLS]) copy(b[0 : CELLS])
    for (int pass = 0; pass < PASSES; pass++)
        run(a, b);
    for (int i = 0; i < CELLS; i++)
        check(b[i] == 1, "the result");
    return 0;
}
