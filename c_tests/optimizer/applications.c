/* Regions of the kinds that applications have. Each runs on the host and on the device, and must agree. */
#include "check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 37, COLUMNS = 75, N = ROWS * COLUMNS };
static volatile int rows = ROWS, columns = COLUMNS, three = 3;
static bool offloads;

#define PRAGMA(text) _Pragma(#text)
#define REGION(construct) PRAGMA(acc construct if(offloads) copyin(a[0 : N]) copy(c[0 : N]))

/* The inputs are small whole numbers, so sums are exact in any order. */
static void compare(void (*region)(const double *, double *, int, int))
{
    static double a[N], c[2][N];
    for (int i = 0; i < N; i++)
        a[i] = (int)(i * 2654435761u >> 28) - 5;
    for (int run = 0; run < 2; run++) {
        offloads = run;
        region(a, c[run], rows, columns);
    }
    int changed = 0;
    for (int i = 0; i < N; i++) {
        if (!(fabs(c[1][i] - c[0][i]) <= 1e-12 * fabs(c[0][i])))
            CHECK_EQ(c[1][i], c[0][i]);
        changed += c[0][i] != 0;
    }
    CHECK(changed > 0);
}

#define REGION_OF(name)                                                                            \
    static void region_##name(const double *a, double *c, int m, int n)
#define ROUTINE __attribute__((noinline)) static

#pragma acc routine seq
ROUTINE void smooth(const double *row, int at, int n, double *low, float *high, short *count)
{
    double window[5];
    for (int k = 0; k < 5; k++)
        window[k] = row[(at + k) % n];
    *low = *high = window[0];
    for (int k = 1; k < 5; k++) {
        if (window[k] == 10)
            return;
        *low = fmin(*low, window[k]), *high = fmaxf(*high, window[k]), ++*count;
    }
}

REGION_OF(out_arguments)
{
    REGION(parallel loop collapse(2))
    for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++) {
            double low;
            float high;
            short count = -2;
            smooth(a + j * n, i, n, &low, &high, &count);
            c[j * n + i] = low + 100 * high + 10000 * count;
        }
}
CASE(a_routine_has_a_local_array_and_out_arguments)
{
    compare(region_out_arguments);
}

struct particle {
    float x;
    signed char charge;
    unsigned short cell;
    double weight, age;
};

#pragma acc routine seq
ROUTINE struct particle pushed(struct particle p, double by)
{
    return (struct particle){p.x + by, p.charge - 3, p.cell + 65530, p.weight * p.charge, p.age + 1};
}

#pragma acc routine seq
ROUTINE int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }

REGION_OF(structures)
{
    REGION(parallel loop)
    for (int i = 0; i < m * n; i++) {
        struct particle p = {a[i], a[i], i, 2, 0};
        for (int k = 0; k < i % 3; k++)
            p = pushed(p, k);
        c[i] = p.x + p.charge + p.cell + p.weight + p.age;
    }
    REGION(parallel loop gang)
    for (int j = 0; j < m; j++)
        c[j] += depth(j % 7) + pushed((struct particle){j, 1, 2, 3, 4}, a[j]).weight;
}
CASE(structures_go_by_value_and_routines_recurse)
{
    compare(region_structures);
}

REGION_OF(columns)
{
    double sweep[COLUMNS], ends[2];
    REGION(parallel loop gang private(sweep, ends))
    for (int j = 0; j < m; j++) {
        sweep[0] = ends[0] = ends[1] = a[j * n];
#pragma acc loop seq
        for (int i = 1; i < n; i++)
            sweep[i] = ends[1] = sweep[i - 1] + a[j * n + i];
        for (int i = n - 1; i >= 0; i--) {
            if (sweep[i] == j)
                break;
            if (a[j * n + i] < 0)
                continue;
            c[j * n + i] = sweep[i] * ends[0] - ends[1];
        }
    }
}
CASE(gangs_sweep_private_arrays_and_leave_early)
{
    compare(region_columns);
}

REGION_OF(shared_row)
{
    double row[COLUMNS];
    REGION(parallel loop gang private(row))
    for (int j = 0; j < m; j++) {
        double first = a[j * n], sum = 0;
        if (first == 0)
            continue;
#pragma acc loop vector reduction(+ : sum)
        for (int i = 0; i < n; i++)
            sum += row[i] = a[j * n + i] * first;
        double last = row[COLUMNS - 1];
        row[0] = sum;
#pragma acc loop vector
        for (int i = 0; i < n; i++)
            c[j * n + i] = row[n - 1 - i] + last * sum;
    }
}
CASE(lanes_share_an_array_that_is_private_to_their_gang)
{
    compare(region_shared_row);
}

REGION_OF(iterations)
{
    REGION(parallel loop gang worker)
    for (int j = 0; j < m; j++) {
        double *row = c + j * n, largest;
        int rounds = 0;
        do {
            double shift = row[j] + 1;
            largest = 0;
#pragma acc loop vector reduction(max : largest)
            for (int i = 0; i < n; i++) {
                row[i] += fabs(a[j * n + i]) + shift;
                largest = fmax(largest, row[i]);
            }
            if (row[0] > 40 + j)
                row[1] = -rounds;
        } while (largest < 100 * j && ++rounds < 6);
    }
}
CASE(a_row_iterates_until_its_reduction_says_so)
{
    compare(region_iterations);
}

REGION_OF(workers)
{
    REGION(parallel loop gang num_workers(5))
    for (int j = 0; j < m; j++) {
        double factors[3] = {a[j], a[j + 1], 2}, sum = 0;
#pragma acc loop worker reduction(+ : sum)
        for (int i = 0; i < n; i++) {
            c[j * n + i] = a[j * n + i] * factors[i % 3];
            sum += c[j * n + i];
        }
        c[j * n] = sum;
    }
    REGION(parallel loop gang vector_length(128))
    for (int j = 0; j < m; j++) {
        double scale = c[j * n];
#pragma acc loop vector
        for (int i = 0; i < n; i++)
            c[j * n + i] += scale;
    }
}
CASE(workers_and_long_vectors_get_their_gangs_values)
{
    compare(region_workers);
}

#pragma acc routine vector
ROUTINE double scaled_sum(const double *from, double *to, int n, const double *factor)
{
    double sum = 0, twice = 2 * *factor;
#pragma acc loop vector reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += to[i] += from[i] * twice;
    return sum;
}

REGION_OF(vector_routine)
{
    REGION(parallel loop gang)
    for (int j = 0; j < m; j++) {
        double factor = a[j];
        for (int round = 0; round < j % 3; round++)
            factor = scaled_sum(a + j * n, c + j * n, n, &factor);
        c[j * n] = factor;
    }
}
CASE(a_vector_routine_reads_its_callers_variable)
{
    compare(region_vector_routine);
}

REGION_OF(odd_loops)
{
    long step = three;
    REGION(parallel loop collapse(3))
    for (long j = m - 1; j >= 0; j -= 2)
        for (unsigned i = 0; i <= n - 3u; i += 3)
            for (short k = 2; k > -1; k--)
                c[j * n + i + k] = a[j * n + i] + j + k;
    REGION(parallel loop gang collapse(2))
    for (long j = 5000000000; j < 5000000000 + m; j += step)
        for (int i = n - 1; i > 0; i -= step)
            c[(j - 5000000000) * n + i] += j % 11 + i / step + -i % step;
    REGION(parallel loop collapse(2))
    for (int j = 0; j < m - ROWS; j++)
        for (int i = 0; i < n - COLUMNS; i++)
            c[0] = -1;
    REGION(parallel loop gang(static : 2) vector)
    for (int i = m * n - 1; i >= 0; i--)
        c[i] += i;
}
CASE(loops_count_down_and_have_long_indices)
{
    compare(region_odd_loops);
}

REGION_OF(atomics)
{
    float single = 0;
    int next = 0, bits = 0;
    REGION(parallel loop copy(single, next, bits))
    for (int i = 0; i < m * n; i++) {
        int bin = a[i] + 5, ticket;
        double before;
#pragma acc atomic update
        c[bin] += a[i] * i;
#pragma acc atomic update
        c[bin + 16] = c[bin + 16] - 1;
#pragma acc atomic update
        single -= bin;
#pragma acc atomic update
        bits ^= i * i;
#pragma acc atomic capture
        before = c[32]++;
#pragma acc atomic capture
        ticket = next++;
        if (before < 100 || ticket == m * n) {
#pragma acc atomic update
            c[40 + (int)before] += before;
        }
    }
    c[33] = single, c[34] = next, c[35] = bits;
    REGION(parallel loop gang)
    for (int j = 0; j < m; j++)
        for (int i = 0; i < j; i++) {
#pragma acc atomic update
            c[200 + i] += a[j];
#pragma acc atomic update
            c[300 + i] = 1 - c[300 + i];
        }
}
CASE(atomics_update_and_capture)
{
    compare(region_atomics);
}

REGION_OF(two_loops)
{
    double total = 1, least = 0;
    REGION(parallel reduction(+ : total) reduction(min : least))
    {
        double weights[4];
        for (int k = 0; k < 4; k++)
            weights[k] = a[k] + k;
#pragma acc loop gang vector reduction(+ : total)
        for (int i = 0; i < m * n; i++)
            total += a[i] * weights[i & 3];
#pragma acc loop gang reduction(min : least)
        for (int j = 0; j < m; j++)
            switch (j % 4) {
            case 0: c[j] = weights[1]; break;
            case 1: least = fmin(least, a[j] * j); break;
            case 2: memcpy(c + j * n, weights, sizeof weights); break;
            default: memset(c + j * n, 0x40, j * sizeof *c);
            }
    }
    c[N - 1] = total, c[N - 2] = least;
}
CASE(a_region_has_its_own_start_and_two_loops)
{
    compare(region_two_loops);
}

REGION_OF(serial)
{
    REGION(serial)
    for (int j = 1; j < m; j++)
        c[j] = c[j - 1] + a[j * n];
    REGION(kernels)
    {
        for (int j = 0; j < m; j++)
            c[n + j] = c[j] * 2;
        c[2 * n] = c[n + 5];
    }
}
CASE(serial_and_kernels_regions_run_once)
{
    compare(region_serial);
}

REGION_OF(library)
{
    REGION(parallel loop gang)
    for (int j = 0; j < m; j++) {
        double *scratch = malloc(n * sizeof *scratch);
        if (!scratch)
            abort();
        for (int i = 0; i < n; i++)
            scratch[i] = exp(a[j * n + i] / 4) + pow(j + 1, 0.3) + fmod(i, 2.5);
        for (int i = 0; i < n; i++)
            c[j * n + i] = scratch[n - 1 - i];
        free(scratch);
    }
}
CASE(gangs_call_the_c_library)
{
    compare(region_library);
}

/* From -O2 on, GCC loads the pivot for its last update before all threads have left the loop. */
#define AROUND_A_LOOP(outer, inner)                                                                \
    REGION(parallel loop outer)                                                                    \
    for (int j = 0; j < m; j++) {                                                                  \
        double *row = c + j * n;                                                                   \
        row[j + 3] *= 3;                                                                           \
        PRAGMA(acc loop inner)                                                                     \
        for (int i = 0; i < n; i++)                                                                \
            row[i] += a[0];                                                                        \
        row[j + 3] += 100;                                                                         \
    }

REGION_OF(pivots)
{
    AROUND_A_LOOP(gang num_workers(8), worker)
    AROUND_A_LOOP(gang num_workers(3), worker vector)
    AROUND_A_LOOP(gang vector_length(64), vector)
    AROUND_A_LOOP(gang, vector)
}
CASE(an_element_is_updated_before_and_after_the_loop_that_writes_it) // ENV ACC_RS_CHECK=1 NO_STDERR race
{
    compare(region_pivots);
}
