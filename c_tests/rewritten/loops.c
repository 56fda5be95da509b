/* Loops that need the front end to run in parallel, or to give the serial program's result. */
#include <math.h>
#include <stdlib.h>

#include "check.h"

enum { N = 5000, ROWS = 70, COLUMNS = 90 };
static double grid[ROWS][COLUMNS], next[ROWS][COLUMNS];

/* The gang that runs the caller. The host and emulated devices have only gang 0. */
#pragma acc routine seq
__attribute__((noinline)) static int own_gang(void) { return __builtin_goacc_parlevel_id(0); }

static double *counting(int n)
{
    double *values = malloc(n * sizeof *values);
    for (int i = 0; i < n; i++) values[i] = i;
    return values;
}

CASE(kernels_spreads_a_loop_over_gangs)
{
    static int gangs[N];
#pragma acc kernels loop independent
    for (int i = 0; i < N; i++) gangs[i] = own_gang();
    CHECK_EQ(gangs[N - 1] > 0, running_on("gpu"));
}

CASE(nests_branches_and_a_time_loop_keep_their_order)
{
    int steps = 5, sweeps = 0;
    double change = 1;
    for (int i = 0; i < COLUMNS; i++) grid[0][i] = 1;
#pragma acc kernels
    for (int step = 0; step < steps && change > 0; step++) {
        change = 0;
        for (int j = 1; j < ROWS; j++)
            for (int i = 0; i < COLUMNS; i++) {
                next[j][i] = grid[j - 1][i];
                change = fmax(change, fabs(next[j][i] - grid[j][i]));
            }
        if (step != 3) {
            for (int j = 1; j < ROWS; j++)
                for (int i = 0; i < COLUMNS; i++) grid[j][i] = next[j][i];
            sweeps++;
        }
    }
    CHECK_EQ(sweeps, 4);
    CHECK_EQ(grid[4][7], 1);
    CHECK_EQ(grid[5][7], 0);
    CHECK_EQ(change, 1);
}

static void shift(int n, double *to, const double *from)
{
#pragma acc kernels
    for (int i = 0; i < n; i++) to[i] = from[i] + 2;
}

CASE(pointers_that_overlap_get_the_ordered_version)
{
    double *a = counting(N), *b = counting(N);
    shift(N, b, a);
    CHECK_EQ(b[N - 1], N + 1);
    shift(N, b, b);
    CHECK_EQ(b[N - 1], N + 3);
    shift(N - 1, a + 1, a);
    CHECK_EQ(a[N - 1], 2 * (N - 1));
    free(a), free(b);
}

CASE(indexes_and_scalars_have_their_last_values)
{
    int i, j, k = 0, n = ROWS;
    double last = -1, *packed = counting(ROWS * COLUMNS);
#pragma acc kernels copy(packed[0 : ROWS * COLUMNS])
    for (j = 0; j < n; j++)
        for (i = 0; i < COLUMNS; i += 2) {
            last = j * 1000 + i;
            packed[k++] = last;
        }
    CHECK_EQ(j, ROWS);
    CHECK_EQ(i, COLUMNS);
    CHECK_EQ(k, ROWS * COLUMNS / 2);
    CHECK_EQ(last, (ROWS - 1) * 1000 + COLUMNS - 2);
    CHECK_EQ(packed[COLUMNS / 2 + 1], 1002);
    free(packed);
}

CASE(kernels_reads_and_writes_a_present_scalar_on_the_device) // ON emulated gpu
{
    static int count = 10;
    static double a[N];
#pragma acc data copy(count, a)
    {
#pragma acc parallel num_gangs(1)
        count = N;
#pragma acc kernels
        {
            if (count > 10)
                for (int i = 0; i < count; i++) a[i] = 1;
            count++;
        }
        CHECK_EQ(count, 10);
    }
    CHECK_EQ(count, N + 1);
    CHECK_EQ(a[N - 1], 1);
}

CASE(an_inner_loop_is_collapsed_and_empty_ranges_stay_empty)
{
    volatile int none = -3;
    int rows = ROWS, columns = COLUMNS;
    for (int pass = 0; pass < 2; pass++, rows = columns = none) {
#pragma acc parallel loop
        for (int i = 0; i < columns; i++)
            for (int j = 0; j < rows; j++) grid[j][i] += 1;
    }
    for (int j = 0; j < ROWS; j++)
        for (int i = 0; i < COLUMNS; i++) CHECK_EQ(grid[j][i], 1);
}

CASE(a_nest_may_have_more_iterations_than_an_int_holds) // ON gpu
{
    volatile int side = 50000;
    int n = side;
    long count = 0;
#pragma acc parallel loop collapse(2) reduction(+ : count)
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) count += 1;
    CHECK_EQ(count, 2500000000L);
}

CASE(reductions_need_no_clause)
{
    double *a = counting(N), sum = 1, largest = 0, total = 0;
#pragma acc parallel loop copyin(a[0 : N])
    for (int i = 0; i < N; i++) {
        sum += a[i];
        if (a[i] > largest) largest = a[i];
    }
#pragma acc parallel reduction(+ : total)
    {
#pragma acc loop gang
        for (int j = 0; j < ROWS; j++) {
#pragma acc loop vector
            for (int i = 0; i < COLUMNS; i++) total += 1;
        }
    }
    CHECK_EQ(sum, 1 + N * (N - 1) / 2);
    CHECK_EQ(largest, N - 1);
    CHECK_EQ(total, ROWS * COLUMNS);
    free(a);
}

CASE(a_row_sum_is_private_and_an_outer_index_keeps_its_value)
{
    static double totals[ROWS];
    double sum;
    int j;
#pragma acc parallel num_workers(4) vector_length(32)
    {
#pragma acc loop gang
        for (j = 0; j < ROWS; j++) {
            sum = 0;
#pragma acc loop worker vector reduction(+ : sum) private(j)
            for (int i = 0; i < COLUMNS; i++) sum += j;
            totals[j] = sum;
        }
    }
    for (j = 0; j < ROWS; j++) CHECK_EQ(totals[j], j * COLUMNS);
}

CASE(a_tile_visits_each_point_once)
{
#pragma acc parallel loop tile(32, 8)
    for (int j = 1; j < ROWS - 1; j++)
        for (int i = 1; i < COLUMNS - 1; i++) grid[j][i] += 1;
    for (int j = 0; j < ROWS; j++)
        for (int i = 0; i < COLUMNS; i++) CHECK_EQ(grid[j][i], j % (ROWS - 1) && i % (COLUMNS - 1));
}

CASE(arrays_sections_and_members_are_reduced)
{
    int counts[4] = {0};
    double *sums = counting(3), largest[2] = {0};
    struct { double mass; int cells; } total = {1, 0};
#pragma acc parallel loop reduction(+ : counts, sums[1 : 2], total.mass)
    for (int i = 0; i < N; i++) {
        counts[i % 4]++;
        sums[1 + i % 2] += 2;
        total.mass += 1;
        total.cells += 2;
    }
#pragma acc parallel loop reduction(max : largest)
    for (int i = 0; i < N; i++) largest[i % 2] = fmax(largest[i % 2], i);
    CHECK_EQ(counts[3], N / 4);
    CHECK_EQ(sums[2], 2 + N);
    CHECK_EQ(total.mass, 1 + N);
    CHECK_EQ(total.cells, 2 * N);
    CHECK_EQ(largest[0], N - 2);
    free(sums);
}

CASE(private_arrays_may_have_any_size)
{
    volatile int length = 5;
    int n = length;
    double automatic[n], *section = counting(n), *result = counting(N);
#pragma acc parallel loop private(automatic, section[0 : n]) copy(result[0 : N])
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < n; k++) automatic[k] = i, section[k] = k;
        result[i] = automatic[n - 1] * section[n - 1];
    }
    for (int i = 0; i < N; i++) CHECK_EQ(result[i], 4 * i);
    CHECK_EQ(section[0], 0);
    free(section), free(result);
}

static const double weights[] = {1, 2, 4};
__attribute__((noinline)) static double weight(int i) { return weights[i % 3]; }
__attribute__((noinline)) static void weigh(int i, double *result) { *result = weight(i); }

CASE(a_function_of_the_file_needs_no_routine_directive)
{
    double sum = 0;
#pragma acc kernels
    for (int i = 0; i < 3000; i++) {
        double own;
        weigh(i, &own);
        sum += own;
    }
    CHECK_EQ(sum, 7000);
}

CASE(a_reduction_whose_element_changes_is_right)
{
    long sums[3] = {1, 2, 3};
#pragma acc parallel copy(sums)
    for (int k = 0; k < 3; k++) {
#pragma acc loop gang vector reduction(+ : sums[k])
        for (int i = 0; i < 5000; i++) sums[k] += k;
    }
    CHECK(sums[0] == 1 && sums[1] == 5002 && sums[2] == 10003);
}

CASE(each_row_is_reduced_into_its_own_element)
{
    long declared[40] = {0}, implied[40] = {0};
#pragma acc parallel loop gang copy(declared)
    for (int row = 0; row < 40; row++) {
#pragma acc loop vector reduction(+ : declared[row])
        for (int i = 0; i < 100; i++) declared[row] += row;
    }
#pragma acc kernels
    for (int row = 0; row < 40; row++) {
#pragma acc loop independent reduction(+ : implied[row])
        for (int i = 0; i < 100; i++) implied[row] += row;
    }
    for (int row = 0; row < 40; row++) CHECK(declared[row] == 100 * row && implied[row] == 100 * row);
}

CASE(a_write_in_another_case_of_a_switch_keeps_the_order)
{
    int seen[300], kept[2] = {0, 0};
#pragma acc kernels
    for (int i = 0; i < 300; i++) {
        switch (i % 2) {
        case 0: kept[0] = seen[i] = i; break;
        default: seen[i] = kept[0];
        }
    }
    for (int i = 0; i < 300; i++) CHECK_EQ(seen[i], i - i % 2);
}

__attribute__((noipa)) static void leave_at_once(long *restrict a, const long *b, int first, int n)
{
#pragma acc parallel num_gangs(1) copy(a[0 : n]) copyin(b[0 : n])
    for (int i = first; i < n; i++) {
        if (i >= first) break;
        a[i] = b[i];
    }
}

CASE(a_region_that_is_optimised_to_nothing_keeps_its_addresses)
{
    long a[70] = {[3] = 1}, b[70] = {[3] = 2};
    leave_at_once(a, b, 3, 70);
    CHECK_EQ(a[3], 1);
}

CASE(reductions_keep_all_128_bits)
{
    unsigned __int128 total = 0;
    __int128_t rows[4];
#pragma acc kernels
    for (int i = 0; i < N; i++) total += (unsigned __int128)i << 64 | 1;
#pragma acc parallel loop gang
    for (int j = 0; j < 4; j++) {
        __int128_t row = 0;
#pragma acc loop vector reduction(+ : row)
        for (int i = 0; i < N; i++) row -= j;
        rows[j] = row;
    }
    CHECK(total == ((unsigned __int128)(N * (N - 1) / 2) << 64 | N));
    CHECK(rows[3] == -3 * N);
}

#pragma acc routine worker
__attribute__((noipa)) static void raise_each(double *a, int n)
{
#pragma acc loop worker vector
    for (int i = 0; i < n; i++) a[i]++;
}

CASE(a_long_vector_is_shortened_for_a_routine)
{
    double *a = counting(N);
#pragma acc parallel num_gangs(1) num_workers(2) vector_length(128) copy(a[0 : N])
    raise_each(a, N * exp(a[0]));
    for (int i = 0; i < N; i++) CHECK_EQ(a[i], i + 1);
    free(a);
}

__attribute__((noipa)) static void add_an_element(short rows[4][256], int n, int k)
{
#pragma acc parallel loop gang num_workers(4) vector_length(32) copy(rows[0 : 4])
    for (int row = 0; row < 4; row++) {
        int before = rows[row][k];
#pragma acc loop worker
        for (int i = 0; i < n; i++) rows[row][i] = (short)(rows[row][i] + before);
        rows[row][255] = rows[row][k];
    }
}

CASE(a_value_from_before_a_loop_is_not_read_again_inside_it)
{
    static short rows[4][256];
    for (int i = 0; i < 4 * 256; i++) rows[i / 256][i % 256] = 1;
    add_an_element(rows, 200, 0);
    for (int i = 0; i < 200; i++) CHECK_EQ(rows[1][i], 2);
}

__attribute__((noipa)) static void update_around_workers(long *a, const long *b, int n)
{
#pragma acc parallel loop gang num_workers(8) copy(a[0 : 4 * n]) copyin(b[0 : n])
    for (int j = 0; j < 4; j++) {
        long *row = a + j * n;
        row[j + 3] *= 3;
#pragma acc loop worker
        for (int i = 0; i < n; i++)
            if (b[i])
                row[i] += b[i];
        row[j + 3] += 100;
    }
}

/* GCC alone loads the element before the workers have met. The optimiser would mend that too, so it is off. */
CASE(code_after_a_worker_loop_sees_every_workers_store) // GCC 12 ENV ACC_RS_OPTIMIZE=0
{
    long a[4 * 70] = {0}, b[70] = {[3] = 10};
    update_around_workers(a, b, 70);
    CHECK_EQ(a[3], 110);
}
