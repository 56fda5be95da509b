/* `update` of whole `declare` variables, which GCC drops from the directive. */
#include "arrays.h"

#include <openacc.h>

enum { LARGE = 1 << 18 };

static int scale = 3, offset, total, table[LARGE];
#pragma acc declare copyin(scale) create(offset, total, table)

#pragma acc routine seq
__attribute__((noipa)) static int formula(int i) { return scale * table[i] + offset; }

#pragma acc routine seq
__attribute__((noipa)) static void record(int value)
{
    total += value;
    table[LARGE - 1] = value;
}

static int formula_on_device(void)
{
    int result;
#pragma acc parallel num_gangs(1) copyout(result)
    result = formula(LARGE / 2);
    return result;
}

static void record_on_device(int value)
{
#pragma acc parallel num_gangs(1)
    record(value);
}

static int *current, *previous;
#pragma acc declare create(current, previous)

#pragma acc routine seq
__attribute__((noipa)) static int growth(int i) { return current[i] - previous[i]; }

static int growth_on_device(void)
{
    int result;
#pragma acc parallel num_gangs(1) copyout(result)
    result = growth(1);
    return result;
}

CASE(a_pointer_is_attached_when_its_target_becomes_present)
{
    int local[N];
    current = sequence(30), previous = fill(local, 10);
#pragma acc enter data copyin(current[0:N])
#pragma acc data copyin(previous[0:N])
    {
        CHECK_EQ(growth_on_device(), 20);
        offset = 1;
#pragma acc update device(offset)
        CHECK_EQ(growth_on_device(), 20);
    }
#pragma acc exit data delete(current[0:N])
    CHECK(previous == local && first_on_host(current) == 30);
}

CASE(update_device_follows_pointers_that_were_swapped)
{
    current = sequence(30), previous = sequence(10);
#pragma acc data copyin(current[0:N], previous[0:N])
    for (int sign = -1, round = 0; round < 3; round++, sign = -sign) {
        int *const other = current;
        current = previous, previous = other;
#pragma acc update device(current, previous)
        CHECK_EQ(growth_on_device(), 20 * sign);
    }
}

CASE(update_device_sends_them)
{
    table[LARGE / 2] = 10;
    offset = 1;
#pragma acc update device(table, offset)
    CHECK_EQ(formula_on_device(), 31);
    scale = 0;
#pragma acc update device(scale) async(1)
    acc_wait(1);
    CHECK_EQ(formula_on_device(), 1);
}

CASE(update_self_fetches_them)
{
    for (int round = 1; round <= 3; round++) {
        record_on_device(round);
#pragma acc update self(total, table)
        CHECK_EQ(total, round * (round + 1) / 2);
        CHECK_EQ(table[LARGE - 1], round);
    }
}

CASE(so_they_do_beside_other_data)
{
    static int other;
#pragma acc data copyin(other)
    {
        for (int round = 1; round <= 3; round++) {
            offset = table[LARGE / 2] = round;
#pragma acc update device(offset, table, other)
            CHECK_EQ(formula_on_device(), 4 * round);
        }
        record_on_device(5);
#pragma acc update self(total, other)
        CHECK_EQ(total, 5);
    }
}

CASE(a_loop_can_reset_what_the_device_changes)
{
    for (int round = 0; round < 3; round++) {
        total = 100;
#pragma acc update device(total)
        record_on_device(round + 1);
    }
    acc_update_self(&total, sizeof total);
    CHECK_EQ(total, 103);
}

CASE(an_update_of_other_data_leaves_what_the_program_copies_itself) // ON fake gpu
{
    static int other;
    offset = 1;
    acc_update_device(&offset, sizeof offset);
    offset = 2;
#pragma acc data copyin(other)
    {
#pragma acc update device(other)
    }
    CHECK_EQ(formula_on_device(), 1);
}

CASE(a_variable_that_both_sides_changed_stops_the_program) // ON fake gpu FAILS "dropped a declare variable" "changed total"
{
    record_on_device(1);
    total = 7;
#pragma acc update self(total)
}

CASE(beside_other_data_it_gets_a_warning) // ON fake gpu STDERR "^acc-rs: warning: the update at .* does not copy total"
{
    static int other;
    record_on_device(1);
    total = 7;
#pragma acc data copyin(other)
    {
#pragma acc update self(total, other)
    }
    CHECK_EQ(total, 7);
}
