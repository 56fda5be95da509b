/* Mistakes that the simulator must report. With MENDED, each has the remedy that its report names. */
#include <openacc.h>
#include <stdlib.h>

#include "check.h"

#ifdef MENDED
#define EITHER(mistake, remedy) _Pragma(remedy)
#define CHOSEN(mistake, remedy) (remedy)
#define RIGHT(condition) CHECK(condition)
#else
#define EITHER(mistake, remedy) _Pragma(mistake)
#define CHOSEN(mistake, remedy) (mistake)
#define RIGHT(condition) ((void)(condition))
#endif

enum { N = 4096, ROWS = 64, BINS = 8 };

static int input[N], output[N];

__attribute__((constructor)) static void count_up(void)
{
    for (int i = 0; i < N; i++)
        input[i] = i + 1;
}

CASE(a_sum_with_no_reduction)
{
    long total = 0;
    EITHER("acc parallel loop copy(total)", "acc parallel loop reduction(+ : total)")
    for (int i = 0; i < N; i++)
        total += input[i];
    RIGHT(total == N * (N + 1L) / 2);
}

CASE(a_maximum_with_no_reduction)
{
    int largest = 0;
    EITHER("acc parallel loop gang copy(largest)", "acc parallel loop gang reduction(max : largest)")
    for (int i = 0; i < N; i++)
        if (input[i] > largest)
            largest = input[i];
    RIGHT(largest == N);
}

CASE(a_histogram_with_no_atomic)
{
    int *bins = calloc(BINS, sizeof *bins);
#pragma acc parallel loop copy(bins[0:BINS])
    for (int i = 0; i < N; i++) {
#ifdef MENDED
#pragma acc atomic update
#endif
        bins[input[i] % BINS]++;
    }
    RIGHT(bins[3] == N / BINS);
    free(bins);
}

CASE(a_shared_work_array)
{
    int work[ROWS];
    EITHER("acc parallel loop gang create(work)", "acc parallel loop gang private(work)")
    for (int row = 0; row < ROWS; row++) {
#pragma acc loop seq
        for (int k = 0; k < ROWS; k++)
            work[k] = input[row * ROWS + k];
        output[row] = work[input[row] - 1];
    }
    RIGHT(output[2] == 2 * ROWS + 3);
}

CASE(a_running_sum)
{
    output[0] = 1;
    EITHER("acc parallel loop", "acc parallel loop seq")
    for (int i = 1; i < N; i++)
        output[i] = output[i - 1] + input[i];
    RIGHT(output[N - 1] == N * (N + 1) / 2);
}

CASE(workers_that_shift_in_place)
{
#pragma acc parallel num_gangs(1) num_workers(4)
    EITHER("acc loop worker", "acc loop seq")
    for (int i = 0; i < N - 1; i++)
        input[i] = input[i + 1];
    RIGHT(input[N - 2] == N);
}

CASE(a_counter_that_is_read_apart_from_its_update)
{
    int next = 0;
#pragma acc parallel loop copy(next)
    for (int i = 0; i < N; i++) {
        int slot;
#ifdef MENDED
#pragma acc atomic capture
        slot = next++;
#else
        slot = next;
#pragma acc atomic update
        next++;
#endif
        output[i] = slot;
    }
    RIGHT(next == N);
}

CASE(a_region_with_no_loop_directive)
{
#pragma acc parallel num_gangs(4)
    {
#ifdef MENDED
#pragma acc loop
#endif
        for (int i = 0; i < N; i++)
            input[i] *= 2;
    }
    RIGHT(input[9] == 20);
}

/* The optimiser puts many such gangs in one warp, and the report must still speak of gangs. */
CASE(a_region_with_many_gangs_and_no_loop)
{
    EITHER("acc parallel num_gangs(4096)", "acc parallel num_gangs(1)")
    input[7] *= 3;
    RIGHT(input[7] == 24);
}

CASE(a_search_that_any_iteration_may_answer)
{
    int found = -1;
#pragma acc parallel loop copy(found)
    for (int i = 0; i < N; i++)
        if (input[i] % 1000 == 0) {
#ifdef MENDED
#pragma acc atomic write
#endif
            found = i;
        }
    RIGHT(found % 1000 == 999);
}

CASE(a_row_sum_that_all_gangs_share)
{
    int sum = 0;
#pragma acc parallel num_gangs(ROWS) num_workers(2) copy(sum)
    EITHER("acc loop gang", "acc loop gang private(sum)")
    for (int row = 0; row < ROWS; row++) {
        sum = 0;
#pragma acc loop worker vector reduction(+ : sum)
        for (int k = 0; k < ROWS; k++)
            sum += input[row * ROWS + k] > row * ROWS ? row : 0;
        output[row] = sum;
    }
    RIGHT(output[5] == 5 * ROWS);
}

CASE(a_work_array_that_is_private_to_the_gang_alone)
{
    int work[BINS];
#pragma acc parallel loop gang private(work)
    for (int row = 0; row < ROWS; row++) {
        EITHER("acc loop vector", "acc loop vector private(work)")
        for (int i = row * ROWS; i < (row + 1) * ROWS; i++) {
            for (int k = 0; k < BINS; k++)
                work[k] = input[i] + k;
            output[i] = work[i % BINS];
        }
    }
    RIGHT(output[5] == 11);
}

CASE(a_private_array_that_is_half_set)
{
    int work[ROWS];
#pragma acc parallel loop gang num_workers(4) private(work)
    for (int row = 0; row < ROWS; row++) {
#pragma acc loop worker vector
        for (int k = 0; k < CHOSEN(ROWS / 2, ROWS); k++)
            work[k] = input[row * ROWS + k];
        int sum = work[input[0]];
#pragma acc loop worker vector reduction(+ : sum)
        for (int k = 0; k < ROWS; k++)
            sum += work[ROWS - 1 - k];
        output[row] = sum;
    }
    RIGHT(output[0] == 2 + ROWS * (ROWS + 1) / 2);
}

CASE(two_gang_loops_in_one_region)
{
#pragma acc parallel
    {
#pragma acc loop
        for (int i = 0; i < N; i++)
            output[i] = 2 * input[i];
#ifdef MENDED
    }
#pragma acc parallel
    {
#endif
#pragma acc loop
        for (int i = 0; i < N; i++)
            input[i] = output[N - 1 - i];
    }
    RIGHT(input[0] == 2 * N);
}

CASE(a_sum_into_one_element)
{
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
#ifdef MENDED
#pragma acc atomic update
#endif
        output[2] += input[i];
    }
    RIGHT(output[2] == N * (N + 1) / 2);
}

CASE(a_histogram_of_the_size_of_a_complex_number)
{
    long halves[2] = {0, 0};
#pragma acc parallel loop copy(halves)
    for (int i = 0; i < N; i++) {
#ifdef MENDED
#pragma acc atomic update
#endif
        halves[input[i] % 2] += 1;
    }
    RIGHT(halves[1] == N / 2);
}

CASE(a_complex_sum_with_no_reduction)
{
    double _Complex total = 0;
    EITHER("acc parallel loop copy(total)", "acc parallel loop reduction(+ : total)")
    for (int i = 0; i < N; i++)
        total += __builtin_complex(1.0, (double)input[i]);
    RIGHT(__real__ total == N);
}

CASE(unwritten_values_that_reach_an_uploaded_array)
{
    EITHER("acc parallel loop create(input) copy(output)", "acc parallel loop copyin(input) copy(output)")
    for (int i = 0; i < N; i++)
        output[i] = input[i];
    RIGHT(output[9] == 10);
}

struct flags {
    unsigned kind : 3, count : 12, is_set : 1;
};

#pragma acc routine seq
__attribute__((noipa)) static int kind_of(struct flags *flags)
{
    return flags->kind;
}

/* Setting a bit field loads the unwritten bits around it, which is no mistake. */
CASE(a_private_bit_field_that_is_not_set)
{
#pragma acc parallel loop gang
    for (int row = 0; row < ROWS; row++) {
        struct flags flags;
#ifdef MENDED
        flags.kind = row % BINS;
#endif
        output[row] = kind_of(&flags);
    }
    RIGHT(output[11] == 3);
}

CASE(create_in_place_of_copyin)
{
    EITHER("acc parallel loop create(input)", "acc parallel loop copyin(input)")
    for (int i = 0; i < N; i++)
        output[i] = input[i] / 2;
    RIGHT(output[9] == 5);
}

CASE(a_member_with_no_clause)
{
    struct {
        int *values;
    } field = {calloc(N, sizeof(int))};
#pragma acc data copy(field)
    EITHER("acc parallel loop", "acc parallel loop copy(field.values[0:N])")
    for (int i = 0; i < N; i++)
        field.values[i] = i;
    RIGHT(field.values[9] == 9);
    free(field.values);
}

CASE(a_loop_that_goes_one_too_far)
{
    short *small = calloc(3, sizeof *small);
    volatile int count = CHOSEN(4, 3);
    int last = count - 1;
#pragma acc parallel loop copy(small[0:3])
    for (int i = 0; i <= last; i++)
        small[i] = 7;
    RIGHT(small[2] == 7);
    free(small);
}

CASE(an_address_that_outlives_its_data)
{
    int *kept = acc_copyin(input, sizeof input);
    if (CHOSEN(true, false))
        acc_delete(input, sizeof input);
#pragma acc parallel loop deviceptr(kept)
    for (int i = 0; i < N; i++)
        output[i] = kept[i];
    RIGHT(output[9] == 10);
    acc_delete(input, sizeof input);
}
