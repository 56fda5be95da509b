/* Data that GCC alone does not find, or cannot move. */
#undef NDEBUG
#include <assert.h>
#include <openacc.h>
#include <stdlib.h>

#include "check.h"

enum { N = 1000, ROWS = 40 };

static double *counting(int n)
{
    double *values = malloc(n * sizeof *values);
    for (int i = 0; i < n; i++) values[i] = i;
    return values;
}

static double scale, table[4];
#pragma acc declare create(scale, table)

#pragma acc routine seq
static double scaled(int i) { return scale * table[i % 4]; }

CASE(update_copies_a_declare_variable)
{
    double sum = 0;
    scale = 2, table[1] = 3;
#pragma acc update device(scale, table)
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < N; i++) sum += scaled(i);
#pragma acc parallel num_gangs(1)
    table[2] = 5;
#pragma acc update self(table[2 : 1])
    CHECK_EQ(sum, 6 * N / 4);
    CHECK_EQ(table[2], 5);
}

CASE(a_bare_pointer_means_what_is_present)
{
    double *a = counting(N);
#pragma acc enter data copyin(a[1 : N - 1])
#pragma acc parallel loop present(a)
    for (int i = 1; i < N; i++) a[i] *= 2;
#pragma acc exit data copyout(a[1 : N - 1])
#pragma acc enter data copyin(a[0 : N])
#pragma acc data present(a)
#pragma acc kernels
    for (int i = 0; i < N; i++) a[i] += 1;
#pragma acc update self(a)
    CHECK_EQ(a[N - 1], 2 * N - 1);
#pragma acc exit data delete (a)
    CHECK_EQ(acc_is_present(a, 1), running_on("host"));
    free(a);
}

CASE(a_section_around_a_region_need_not_start_at_zero)
{
    static double fixed[N];
    double *a = counting(N);
#pragma acc data copy(a[10 : 20], fixed[10 : 20])
#pragma acc parallel loop
    for (int i = 10; i < 30; i++) a[i] = fixed[i] = -1;
    CHECK_EQ(a[29] + fixed[10] + a[30], 28);
    free(a);
}

static void twice(double a[N])
{
#pragma acc data copy(a)
#pragma acc parallel loop
    for (int i = 0; i < N; i++) a[i] *= 2;
}

CASE(an_extent_comes_from_the_declaration_or_the_loop)
{
    int n = ROWS, m = N / ROWS;
    double *a = counting(N), *b = counting(N);
    twice(a);
#pragma acc parallel loop
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) b[j * m + i] = j > 0 ? a[(j - 1) * m + i] : -1;
    CHECK_EQ(b[0], -1);
    CHECK_EQ(b[N - 1], 2 * (N - 1 - m));
    free(a), free(b);
}

CASE(a_pointer_in_a_structure_is_followed)
{
    struct field { int n; double *values; } own = {N, counting(N)}, *other = &own;
#pragma acc parallel loop
    for (int i = 0; i < own.n; i++) own.values[i] += 1;
#pragma acc kernels
    for (int i = 0; i < other->n; i++) other->values[i] *= 2;
    CHECK_EQ(own.values[N - 1], 2 * N);
    free(own.values);
}

CASE(a_device_pointer_needs_no_clause) // ON emulated gpu
{
    double *raw = acc_malloc(N * sizeof *raw), last;
#pragma acc parallel loop
    for (int i = 0; i < N; i++) raw[i] = i;
    acc_memcpy_from_device(&last, raw + N - 1, sizeof last);
    CHECK_EQ(last, N - 1);
    acc_free(raw);
}

CASE(an_unknown_extent_is_an_error) // ON emulated gpu FAILS "pointer .values. at .*data.c:[0-9]+ is not present"
{
    double *values = counting(N), sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < N; i++) sum += values[i * 7 % N];
    CHECK_EQ(sum, 0);
}

CASE(rows_are_copied_and_attached)
{
    double *rows[ROWS], **matrix = rows;
    for (int j = 0; j < ROWS; j++) rows[j] = counting(N);
#pragma acc parallel loop copy(matrix[0 : ROWS][0 : N])
    for (int j = 0; j < ROWS; j++)
        for (int i = 0; i < N; i++) matrix[j][i] += j;
#pragma acc enter data copyin(matrix[0 : ROWS][0 : N])
#pragma acc kernels loop independent present(matrix)
    for (int j = 0; j < ROWS; j++) matrix[j][1] = -1;
#pragma acc update self(matrix[2 : 1][0 : N])
    CHECK_EQ(rows[2][1], -1);
#pragma acc exit data copyout(matrix[0 : ROWS][0 : N])
    CHECK_EQ(rows[ROWS - 1][N - 1] + rows[ROWS - 1][1], ROWS + N - 3);
    CHECK_EQ(acc_is_present(rows[5], 1), running_on("host"));
    for (int j = 0; j < ROWS; j++) free(rows[j]);
}

CASE(rows_in_no_clause_get_their_extent_from_the_loops)
{
    double *rows[2 * ROWS], **from = rows, **to = rows + ROWS, **planes[] = {from, to}, ***both = planes;
    for (int j = 0; j < 2 * ROWS; j++) rows[j] = counting(N);
#pragma acc parallel loop
    for (int j = 1; j < ROWS; j++)
        for (int i = 1; i < N; i++) to[j][i] = from[j - 1][i] + from[j][i - 1];
    CHECK_EQ(to[ROWS - 1][N - 1], 2 * N - 3);
    CHECK_EQ(to[0][5] + to[5][0], 5);
#pragma acc parallel loop
    for (int k = 0; k < 2; k++)
        for (int j = 0; j < ROWS; j++)
            for (int i = 0; i < N; i++) both[k][j][i] += k + 1;
    CHECK_EQ(from[3][7] + to[ROWS - 1][N - 1], 8 + 2 * N - 1);
    for (int j = 0; j < 2 * ROWS; j++) free(rows[j]);
}

CASE(the_rows_of_a_triangle_need_a_clause) // ON emulated gpu FAILS "`triangle` at"
{
    static double first[1], second[2];
    double *rows[] = {first, second}, **triangle = rows;
#pragma acc parallel loop
    for (int j = 0; j < 2; j++)
        for (int i = 0; i <= j; i++) triangle[j][i] = 1;
}

CASE(an_update_moves_only_what_it_names) // ON gpu
{
    double seen[1] = {0};
    scale = 2, table[0] = 1;
#pragma acc update device(scale, table)
#pragma acc data copy(seen)
    {
        scale = 100;
#pragma acc update device(seen)
#pragma acc parallel num_gangs(1)
        seen[0] = scaled(0);
    }
    CHECK_EQ(seen[0], 2);
}

CASE(copyin_finds_a_scalar_that_a_region_has_set)
{
    double factor = 1, out[8];
#pragma acc data copyin(factor)
    {
#pragma acc parallel num_gangs(1) present(factor)
        factor = 5;
#pragma acc parallel copyin(factor) copyout(out)
        {
            double own = factor;
#pragma acc loop
            for (int i = 0; i < 8; i++) out[i] = own * i;
        }
    }
    CHECK_EQ(out[1], 5);
}

CASE(zero_fills_new_data_and_a_data_construct_may_be_queued) // ON emulated gpu
{
    double *a = counting(N), *b = counting(N);
#pragma acc data copyout(zero : a[0 : N]) copy(b[0 : N]) async(3)
#pragma acc parallel loop async(3) copyin(readonly : b[0 : N])
    for (int i = 0; i < N; i++) a[i] += b[i];
#pragma acc wait(3)
    CHECK_EQ(a[N - 1], N - 1);
    free(a), free(b);
}

CASE(a_write_through_a_chosen_pointer_is_kept)
{
    double even[8] = {0}, odd[8] = {0};
#pragma acc kernels
    for (int i = 0; i < 8; i++) (i % 2 ? odd : even)[i] = 1;
    CHECK_EQ(even[6] + odd[7], 2);
}

CASE(a_member_may_be_named_before_its_structure)
{
    struct { int n; double *values; } own = {N, counting(N)};
#pragma acc enter data copyin(own.values[0 : N], own)
#pragma acc parallel loop present(own)
    for (int i = 0; i < own.n; i++) own.values[i] += 1;
#pragma acc exit data copyout(own.values[0 : N]) delete(own)
    CHECK_EQ(own.values[N - 1], N);
    free(own.values);
}

CASE(a_failed_assertion_ends_the_program_with_its_text) // ON gpu FAILS "kernel failed" STDOUT "Assertion `i < 5' failed"
{
#pragma acc parallel loop
    for (int i = 0; i < 6; i++) assert(i < 5);
}

CASE(a_region_may_stand_in_host_data)
{
    double *x = counting(N), first = 0, second = 0;
#pragma acc data copyin(x[0 : N])
    {
#pragma acc host_data use_device(x)
        {
#pragma acc parallel loop
            for (int i = 0; i < N; i++) x[i] += 1;
            acc_memcpy_from_device(&first, x + 1, sizeof first);
        }
#pragma acc host_data use_device(x)
        {
            double *on_device = x;
#pragma acc kernels
            for (int i = 0; i < N; i++) x[i] *= 3;
            acc_memcpy_from_device(&second, on_device + 1, sizeof second);
        }
    }
    CHECK_EQ(first, 2);
    CHECK_EQ(second, 6);
    free(x);
}

CASE(a_clause_may_name_only_some_members)
{
    struct {
        double step, table[2], *values;
        int length, calls;
    } run = {2, {1, 10}, counting(N), N, 0};
#pragma acc parallel loop copy(run.values[0 : N])
    for (int i = 0; i < run.length; i++) run.values[i] *= run.step;
#pragma acc data copy(run.values[0 : N])
#pragma acc kernels
    {
        for (int i = 0; i < run.length; i++) run.values[i] += run.table[1];
        run.calls++;
    }
    CHECK(run.values[N - 1] == 2 * (N - 1) + 10 && run.calls == 1);
    free(run.values);
}

CASE(a_structure_comes_before_its_member_in_a_combined_construct)
{
    double values[40] = {0};
    struct {
        int length;
        double *values;
    } samples = {40, values};
#pragma acc parallel loop copyin(samples) copy(samples.values[0 : samples.length])
    for (int i = 0; i < samples.length; i++) samples.values[i] = i;
    CHECK_EQ(values[39], 39);
}
