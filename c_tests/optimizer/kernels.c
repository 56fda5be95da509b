/* Kernels whose code or geometry the optimiser changes, with sizes that the compiler cannot see. */
#include "check.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static volatile int million = 1000000, thousand = 1000, thirty_two = 32;

/* GCC multiplies the step by the gangs and lanes in the loop's own type. */
CASE(a_large_step_does_not_overflow)
{
    int n = 10 * million, step = 20 * thousand, visits[500] = {0};
#pragma acc parallel loop copy(visits)
    for (int i = 0; i < n; i += step)
        visits[i / step]++;
    for (int k = 0; k < 500; k++)
        CHECK_EQ(visits[k], 1);
}

CASE(a_loop_that_nearly_fills_its_type_does_not_overflow) // ON gpu
{
    int n = 2147 * million, visits[3] = {0};
#pragma acc parallel loop copy(visits)
    for (int i = 0; i < n; i++)
        if (i <= 0 || i >= n - 1)
            visits[(i >= 0) + (i > 0)]++;
    CHECK(visits[0] == 0 && visits[1] == 1 && visits[2] == 1);
}

/* 32 workers leave 64 registers a thread, and rewritten reductions take more. */
CASE(many_workers_launch_when_only_the_run_says_how_many)
{
    enum { N = 16448 };
    static double a[N + 8];
    double s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0;
    int workers = thirty_two;
    for (int i = 0; i < N + 8; i++)
        a[i] = 1;
#pragma acc parallel loop gang worker vector num_gangs(4) num_workers(workers) copyin(a) \
    reduction(+ : s0, s1, s2, s3, s4, s5)
    for (int i = 0; i < N; i++) {
        s0 += a[i], s1 += 2 * a[i + 1], s2 += 3 * a[i + 2];
        s3 += 4 * a[i + 3], s4 += 5 * a[i + 4], s5 += 6 * a[i + 5];
    }
    CHECK(s0 + s1 + s2 + s3 + s4 + s5 == 21 * N);
}

#pragma acc routine worker
__attribute__((noinline)) static double total(const double *a, int n)
{
    double sum = 0;
#pragma acc loop worker vector reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += a[i];
    return sum;
}

/* The second region hangs in GCC's own code, so it shows whether the first cost the image its optimiser. */
CASE(a_routine_with_a_reduction_fits_a_full_gang)
{
    double a[4000], rows[4];
    int n = thousand;
    _Bool found = 0;
    for (int i = 0; i < 4000; i++)
        a[i] = 1;
#pragma acc parallel loop gang num_workers(32) vector_length(32) copyin(a) copyout(rows)
    for (int i = 0; i < 4; i++)
        rows[i] = total(a + n * i, n);
#pragma acc parallel loop num_gangs(8) vector_length(128) reduction(|| : found)
    for (int i = 0; i < 100 * n; i++)
        found = found || i == 777;
    CHECK(rows[3] == 1000 && found);
}

CASE(gangs_that_share_a_warp_each_run_once)
{
    int n = million + 3, *steps = calloc(n, sizeof *steps);
    long sum = 0;
    short narrow = 0;
#pragma acc parallel loop gang copy(steps[0 : n]) reduction(+ : sum, narrow)
    for (int i = 0; i < n; i++) {
        for (int k = i; k & 1; k >>= 1)
            steps[i]++;
        sum += i, narrow += i % 1000 == 0;
    }
#pragma acc parallel loop gang copy(steps[0 : n])
    for (int i = 0; i < n; i++)
        steps[i] += 100;
    for (int i = 0; i < n; i++)
        CHECK_EQ(steps[i], 100 + __builtin_ctz(~i));
    CHECK_EQ(sum, n * (n - 1L) / 2);
    CHECK_EQ(narrow, 1001);
    free(steps);
}

CASE(gangs_that_a_clause_counts_are_exactly_so_many) // ON gpu
{
    for (int gangs = 100 * thousand; gangs < 100 * thousand + 3; gangs++) {
        int count = 0;
#pragma acc parallel num_gangs(gangs) copy(count)
        {
#pragma acc atomic update
            count++;
        }
        CHECK_EQ(count, gangs);
    }
}

CASE(atomic_sums_keep_subnormal_numbers)
{
    int n = thousand;
    float tiny = 0, plain = 0;
    double wide = 0;
#pragma acc parallel loop copy(tiny, plain, wide)
    for (int i = 0; i < n; i++) {
#pragma acc atomic update
        tiny += 0x1p-149f;
#pragma acc atomic update
        plain -= i;
#pragma acc atomic update
        wide += 0x1p-1074;
    }
    CHECK(tiny == n * 0x1p-149f && plain == -499500 && wide == n * 0x1p-1074);
}

CASE(lanes_see_what_the_first_has_read_and_the_others_have_written)
{
    enum { COLUMNS = 70 };
    int rows = 20 * thousand, (*a)[COLUMNS] = calloc(rows, sizeof *a);
#pragma acc parallel loop gang worker copy(a[0 : rows])
    for (int j = 0; j < rows; j++)
        for (int round = 0; round < 3; round++) {
            int last = a[j][COLUMNS - 1];
            a[j][COLUMNS - 1] = -1;
#pragma acc loop vector
            for (int i = 0; i < COLUMNS; i++)
                a[j][i] = last + j + i;
        }
    for (int j = 0; j < rows; j++)
        CHECK_EQ(a[j][5], 3 * j + 2 * (COLUMNS - 1) + 5);
    free(a);
}

CASE(a_sine_and_cosine_of_one_angle_are_not_swapped)
{
    double angle = thousand, out[4];
#pragma acc parallel num_gangs(1) copyout(out)
    out[0] = sin(angle), out[1] = cos(angle), out[2] = sinf(angle), out[3] = cosf(angle);
    CHECK(fabs(out[0] - sin(angle)) < 1e-15 && fabs(out[1] - cos(angle)) < 1e-15);
    CHECK(fabs(out[2] - sin(angle)) < 1e-7 && fabs(out[3] - cos(angle)) < 1e-7);
}

/* GCC fits the code to any number of workers, and a gang has barriers for 15 of this width. */
CASE(wide_workers_are_as_many_as_have_barriers)
{
    int workers = thirty_two / 2, visits[40][100] = {{0}};
#pragma acc parallel loop worker num_gangs(1) num_workers(workers) vector_length(64) copy(visits)
    for (int row = 0; row < 40; row++) {
#pragma acc loop vector
        for (int i = 0; i < 100; i++)
            visits[row][i]++;
    }
    for (int k = 0; k < 4000; k++)
        CHECK_EQ(visits[k / 100][k % 100], 1);
}

CASE(wide_integers_are_divided_exactly)
{
    enum { EDGES = 18, N = EDGES * EDGES };
    static const long edges[EDGES] = {1, 2, 3, 7, 641, 65535, 65536, 65537, 0x7fffffff, 0x80000000, 0x80000001,
        0xfffffffe, 0xffffffff, 0x100000000, 0x100000001, 0x7fffffffffffffff, -1, -0x100000003};
    long with_sign[N][2];
    unsigned long without[N][2];
#pragma acc parallel loop copyin(edges) copyout(with_sign, without)
    for (int i = 0; i < N; i++) {
        long left = edges[i / EDGES], right = edges[i % EDGES];
        with_sign[i][0] = left / right, with_sign[i][1] = left % right;
        without[i][0] = left / (unsigned long)right, without[i][1] = left % (unsigned long)right;
    }
    for (int i = 0; i < N; i++) {
        long left = edges[i / EDGES], right = edges[i % EDGES];
        CHECK(with_sign[i][0] == left / right && with_sign[i][1] == left % right);
        CHECK(without[i][0] == left / (unsigned long)right && without[i][1] == left % (unsigned long)right);
    }
}

static int visits_with_a_step_on_the_device(int step, int gangs)
{
    int n = 500 * step, visits[500] = {0}, right = 0;
#pragma acc data copyin(step)
#pragma acc parallel loop gang vector num_gangs(gangs) copy(visits) present(step)
    for (int i = 0; i < n; i += step)
        visits[i / step]++;
    for (int k = 0; k < 500; k++)
        right += visits[k] == 1;
    return right;
}

CASE(a_step_that_just_fits_is_served) // ON gpu
{
    CHECK_EQ(visits_with_a_step_on_the_device(million, 50), 500);
}

CASE(a_step_whose_product_overflows_is_an_error) // ON gpu NO_SANITIZER "the kernel traps" FAILS "small num_gangs"
{
    visits_with_a_step_on_the_device(million, 140);
}

CASE(a_step_whose_sum_overflows_is_an_error) // ON gpu NO_SANITIZER "the kernel traps" FAILS "small num_gangs"
{
    visits_with_a_step_on_the_device(million, 60);
}

CASE(a_reduction_that_would_lose_its_high_bits_is_an_error) // FAILS "128-bit integer across lanes"
{
    __extension__ unsigned __int128 sum = 0;
    int n = thousand;
#pragma acc parallel loop gang vector reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += (unsigned long)i << 40;
    CHECK(sum >> 40 == 499500);
}

__attribute__((noipa)) static void soil_the_stack(void)
{
    volatile char bytes[4096];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 0x55;
}

/* From -O1 on, GCC stores neither the address nor the size of data that the region does not use. */
__attribute__((noipa)) static void greet(__attribute__((unused)) long *unused, int n)
{
#pragma acc parallel num_gangs(1) copy(unused[0 : n])
    printf("hello\n");
}

CASE(a_region_that_uses_none_of_its_data_runs) // STDOUT ^hello
{
    long values[70] = {7};
    soil_the_stack();
    greet(values, 70);
    CHECK_EQ(values[0], 7);
}

CASE(divisions_of_64_bits_are_exact) // ON gpu
{
    enum { N = 64 * 64 * 4 };
    static unsigned long top[N], bottom[N], quotient[N], rest[N];
    unsigned long random = 1;
    for (int i = 0; i < N; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        bottom[i] = (i & 1 ? random : ~0UL) >> (i >> 2 & 63) | (i & 2) / 2;
        bottom[i] += !bottom[i];
        top[i] = (i & 2 ? random * random : ~0UL) >> (i >> 8);
        if (i % 5 == 0)
            top[i] -= top[i] % bottom[i] + i % 3;
    }
#pragma acc parallel loop copyin(top, bottom) copyout(quotient, rest)
    for (int i = 0; i < N; i++)
        quotient[i] = top[i] / bottom[i], rest[i] = top[i] % bottom[i];
    for (int i = 0; i < N; i++)
        CHECK(quotient[i] == top[i] / bottom[i] && rest[i] == top[i] % bottom[i]);
}

CASE(fewer_gangs_run_than_are_asked_for_if_those_would_overflow)
{
    int n = 100 * thousand, step = 20 * thousand, gangs = 8 * thousand, visits[5] = {0};
#pragma acc parallel loop gang vector num_gangs(gangs) copy(visits)
    for (int i = 0; i < n; i += step)
        visits[i / step]++;
    for (int k = 0; k < 5; k++)
        CHECK_EQ(visits[k], 1);
}

/* The imaginary part is always 0, so GCC moves its first shuffle out of both loops. */
CASE(a_shuffle_of_a_constant_does_not_wait_for_idle_lanes)
{
    float products[4];
    int numbers[100];
    for (int i = 0; i < 100; i++)
        numbers[i] = i;
#pragma acc parallel loop gang copyin(numbers) copyout(products)
    for (int row = 0; row < 4; row++) {
        float complex product = 1;
#pragma acc loop vector reduction(* : product)
        for (int i = 0; i < 100; i++)
            product *= numbers[i] < 3 ? 2 : 1;
        products[row] = crealf(product);
    }
    CHECK_EQ(products[3], 8);
}
