/* Functions that return with their variables mapped, and later ones whose variables lie there. */
#include "arrays.h"

#include <openacc.h>

static const void *volatile abandoned;

__attribute__((noipa)) static void abandon_an_array(void)
{
    int mine[N];
    abandoned = fill(mine, 10);
#pragma acc enter data copyin(mine)
    CHECK_EQ(first_on_device(mine), 10);
}

__attribute__((noipa)) static int add_to_a_local(int first)
{
    int mine[N];
    fill(mine, first);
    CHECK(mine <= (const int *)abandoned + N / 2 && (const int *)abandoned + N / 2 < mine + N);
#pragma acc data copy(mine)
    add_on_device(mine, 1);
    return first_on_host(mine);
}

CASE(a_later_array_is_not_taken_for_the_earlier)
{
    for (int round = 0; round < 3; round++) {
        abandon_an_array();
        CHECK_EQ(add_to_a_local(20), 21);
    }
}

__attribute__((noipa)) static void use_small_locals(void)
{
    int first[N / 4], second[N / 4], total = 0;
    CHECK(!acc_is_present(first, sizeof first));
#pragma acc parallel loop copyout(first, second) reduction(+:total)
    for (int i = 0; i < N / 4; i++)
        total += first[i] = second[i] = 1;
    CHECK_EQ(first[7] + second[7] + total, 2 + N / 4);
}

CASE(nor_are_variables_that_lie_inside_it)
{
    abandon_an_array();
    use_small_locals();
    CHECK(abandoned);
}

__attribute__((noipa)) static int from_deeper_down(int *array, int depth)
{
    if (depth > 0)
        return from_deeper_down(array, depth - 1) + 1;
#pragma acc data copy(array[0:N])
    add_on_device(array, 1);
    return 0;
}

CASE(the_array_of_a_function_that_is_running_stays_present)
{
    int mine[N];
    acc_copyin(fill(mine, 10), sizeof mine);
    for (int round = 0; round < 6; round++)
        from_deeper_down(mine, round % 3);
    CHECK_EQ(first_on_host(mine), 10);
    acc_copyout(mine, sizeof mine);
    CHECK_EQ(first_on_host(mine), 16);
}

__attribute__((noipa)) static int abandon_and_read(int first)
{
    int mine[N];
    fill(mine, first);
#pragma acc enter data copyin(mine)
    return first_on_device(mine);
}

/* Nothing tells a second run from the same call apart from the first. */
CASE(the_checker_finds_what_an_earlier_run_left) // ENV ACC_RS_CHECK=1 STDERR "that the host has changed"
{
    for (volatile int round = 0; round < 2; round++)
        abandon_and_read(10 * round);
}
