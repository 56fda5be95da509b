/* One region for each thing that a pass does or must not do. `make optimizer-inputs` compiles it to the PTX beside it.
   The tests give each clause 600 doubles, which are small whole numbers. */
#define _GNU_SOURCE
#include <math.h>

enum { N = 200 };

void lanes(double *a, double *b, double s)
{
#pragma acc parallel loop present(a[0 : N], b[0 : N])
    for (int i = 0; i < N; i++)
        a[i] += s * b[i];
}

void collapsed(double *a, double *b)
{
#pragma acc parallel present(a[0 : N], b[0 : N])
    {
        int side = b[0] + 7;
#pragma acc loop collapse(3)
        for (int k = 0; k < 3; k++)
            for (int j = 0; j < side; j++)
                for (int i = 0; i < side; i++)
                    a[(k * side + j) * side + i] = i - 20 * j + 400 * k;
    }
}

void gangs_alone(double *a, double *b)
{
#pragma acc parallel loop gang present(a[0 : N], b[0 : N])
    for (int i = 0; i < 20; i++)
        for (int k = 0; k < b[i]; k++)
            a[i] += b[i + k];
}

void gangs_with_a_lock(double *a)
{
#pragma acc parallel loop gang present(a[0 : N])
    for (int i = 0; i < 20; i++) {
        while (__atomic_exchange_n((int *)a, 1, __ATOMIC_RELAXED))
            continue;
        a[1] += 1;
        __atomic_exchange_n((int *)a, 0, __ATOMIC_RELAXED);
    }
}

void serial(double *a)
{
#pragma acc serial present(a[0 : N])
    for (int i = 1; i < 20; i++)
        a[i] += a[i - 1];
}

/* Lane 0 overwrites what it has just read, and what it read reaches all lanes. */
void read_then_written(double *a, double *b)
{
#pragma acc parallel loop gang present(a[0 : N], b[0 : N])
    for (int j = 0; j < 8; j++) {
        double first = b[j];
        b[j] = first + 100;
#pragma acc loop vector
        for (int i = 0; i < 40; i++)
            a[40 * j + i] += first;
    }
}

void rows(double *a, double *b)
{
#pragma acc parallel loop gang worker present(a[0 : N], b[0 : N])
    for (int j = 0; j < 25; j++) {
        double sum = b[j];
#pragma acc loop vector reduction(+ : sum)
        for (int i = 0; i < 35; i++)
            sum += a[j + i];
        b[j] = sum;
    }
}

struct parts {
    double whole;
    float half;
    signed char small[2];
    unsigned short middle;
};

#pragma acc routine seq
__attribute__((noipa)) static void split(const double *x, struct parts *to)
{
    to->whole = *x > 1 ? *x * 2 : 0, to->half = *x, to->middle = 60000 + *x;
    to->small[0] = -*x, to->small[1] = 100;
}

void routine(double *a)
{
#pragma acc parallel loop gang worker vector present(a[0 : N])
    for (int i = 0; i < N; i++) {
        double x = a[i];
        struct parts parts;
        split(&x, &parts);
        a[i] = parts.whole + parts.half + parts.small[0] * parts.small[1] + parts.middle;
    }
}

#pragma acc routine worker
__attribute__((noipa)) static void add_to_all(double *a, const double *term)
{
#pragma acc loop worker vector
    for (int i = 0; i < N; i++)
        a[i] += *term;
}

/* GCC's own code is right only if no worker runs far ahead. */
void racing_call(double *a)
{
    double term = a[0];
#pragma acc parallel num_gangs(1) present(a[0 : N]) firstprivate(term)
    {
        term = 5;
        add_to_all(a, &term);
    }
}

void indexed_frame(double *a)
{
#pragma acc parallel loop present(a[0 : N])
    for (int i = 0; i < N; i++) {
        double table[9] = {0};
        table[(int)a[i] + 2] = i;
        a[i] = table[3];
    }
}

void atomics(double *a, double *b, float *c)
{
#pragma acc parallel loop present(a[0 : N], b[0 : N], c[0 : N])
    for (int i = 0; i < N; i++) {
#pragma acc atomic update
        b[i % 3] -= a[i];
#pragma acc atomic update
        c[2 * (i % 2)] += i % 2 ? (float)a[i] : 0x1p-149f;
    }
}

void maths(double *a)
{
#pragma acc parallel loop present(a[0 : N])
    for (int i = 0; i < 60; i++) {
        double *row = a + 9 * i, x = row[0];
        row[1] = exp(x), row[2] = log(x + 2.5), row[3] = pow(x, 3);
        row[4] = sin(x * 1e22), row[5] = cos(x * 1e22), row[6] = fmax(x, 0.5);
        row[7] = expf(x), row[8] = tanhf(x);
    }
}

int main(void) { return 0; }
