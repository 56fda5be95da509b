/* What the optimiser changes about a launch, and what happens where it is off or its PTX is rejected. */
#include "probe.h"

enum { WARP = 32, SHORT = 4 * WARP, LONG = 1 << 20 };

static unsigned last_gangs(void) { return last_record(FAKE_LAUNCH).grid[0]; }

/* Sums `count` threes, and says how many gangs were launched for it. */
static unsigned gangs_of_sum(int count)
{
    long term = 3, sum = 0;
#pragma acc parallel loop gang vector firstprivate(term) reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += term;
    CHECK_EQ(sum, term * count);
    return last_gangs();
}

/* Only the optimised kernel knows its loop, or takes `term` and `count` as a parameter. */
static void check_the_original_runs(void)
{
    unsigned gangs = gangs_of_sum(SHORT);
    CHECK(gangs > SHORT);
    CHECK_EQ(gangs_of_sum(LONG), gangs);
}

/* The fake driver's log blames no function, so each rejection takes the whole image down a level. */
static void check_fallback(const char *step)
{
    fake()->fail(step, 1, false, CUDA_ERROR_INVALID_PTX);
    CHECK_EQ(gangs_of_sum(SHORT), SHORT / WARP);
    /* Only the last passes put several gangs in a block. */
    gangs_of_sum(LONG);
    CHECK_EQ(last_record(FAKE_LAUNCH).block[1], 1);
    CHECK_EQ(fake_statistics().injected, 1);
    CHECK_EQ(fake()->calls("cuLinkCreate"), 2);
    CHECK_EQ(fake()->calls("cuLinkDestroy"), 2);
    /* The image, and the kernel that fetches results. */
    CHECK_EQ(fake_statistics().modules.peak, 2);
}

CASE(gangs_follow_the_length_of_the_loop)
{
    CHECK_EQ(gangs_of_sum(0), 1);
    CHECK_EQ(gangs_of_sum(SHORT), SHORT / WARP);
    CHECK_EQ(gangs_of_sum(SHORT + 1), SHORT / WARP + 1);
    CHECK(gangs_of_sum(LONG) > SHORT);
    CHECK_EQ(last_record(FAKE_LAUNCH).block[1], 4);
    CHECK_EQ(fake()->calls("cuLinkCreate"), 1);
}

CASE(the_users_default_outranks_the_optimiser) // ENV GOMP_OPENACC_DIM=50:3
{
    CHECK_EQ(gangs_of_sum(SHORT), 50);
    int cells[SHORT];
#pragma acc parallel loop gang worker vector copyout(cells)
    for (int i = 0; i < SHORT; i++)
        cells[i] = i;
    CHECK_EQ(last_record(FAKE_LAUNCH).block[1], 3);
    CHECK_EQ(cells[SHORT - 1], SHORT - 1);
}

CASE(clauses_outrank_the_users_default) // ENV GOMP_OPENACC_DIM=50:3
{
    volatile int gangs = 70, workers = 5;
    int cells[SHORT];
#pragma acc parallel loop gang worker vector num_gangs(gangs) num_workers(workers) copyout(cells)
    for (int i = 0; i < SHORT; i++)
        cells[i] = i;
    CHECK_EQ(last_gangs(), gangs);
    CHECK_EQ(last_record(FAKE_LAUNCH).block[1], workers);
    CHECK_EQ(cells[SHORT - 1], SHORT - 1);
}

CASE(the_optimiser_can_be_turned_off) // ENV ACC_RS_OPTIMIZE=0
{
    check_the_original_runs();
}

CASE(less_is_optimised_if_compiling_fails)
{
    check_fallback("cuLinkAddData");
}

CASE(less_is_optimised_if_linking_fails)
{
    check_fallback("cuLinkComplete");
}

CASE(less_is_optimised_if_loading_fails)
{
    check_fallback("cuModuleLoadData");
}
