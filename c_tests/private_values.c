/* `firstprivate` variables that are also present, which GCC passes just as it does `copyin`. */
#include "arrays.h"

#include <openacc.h>

enum { FEW = 4, MANY = 400 };

__attribute__((noipa)) static void set_on_device(int *present, int value)
{
#pragma acc parallel num_gangs(1) present(present[0:1])
    *present = value;
}

CASE(a_scalar_has_the_hosts_newer_value)
{
    int n = 1, seen[FEW], alone;
#pragma acc data copyin(n)
    {
        n = 2;
#pragma acc parallel loop firstprivate(n) copyout(seen)
        for (int i = 0; i < FEW; i++)
            seen[i] = n;
#pragma acc parallel num_gangs(1) firstprivate(n) copyout(alone)
        alone = n + 1;
    }
    CHECK_EQ(seen[1], 2);
    CHECK_EQ(alone, 3);
}

CASE(a_scalar_does_not_have_the_devices)
{
    int n = 1, seen[FEW];
    acc_create(&n, sizeof n);
    set_on_device(&n, 5);
#pragma acc parallel loop copyout(seen) async(1)
    for (int i = 0; i < FEW; i++)
        seen[i] = n;
    acc_wait(1);
    CHECK_EQ(seen[1], 1);
    acc_copyout(&n, sizeof n);
    CHECK_EQ(n, 5);
}

CASE(a_loop_runs_to_the_hosts_bound)
{
    int count = 1, *values = sequence(0);
    acc_copyin(&count, sizeof count);
    count = N;
#pragma acc parallel loop copy(values[0:N])
    for (int i = 0; i < count; i++)
        values[i]++;
    CHECK_EQ(first_on_host(values), 1);
    acc_delete(&count, sizeof count);
}

CASE(arrays_and_structures_are_private_copies_of_the_hosts)
{
    int large[MANY] = {0}, small[FEW] = {0}, seen[MANY];
    struct { int a, b; double c; } record = {0};
#pragma acc data copy(large, small, record)
    {
        for (int i = 0; i < MANY; i++)
            large[i] = small[i % FEW] = i;
        record.b = 1000;
#pragma acc parallel num_gangs(1) firstprivate(large, small, record) copyout(seen)
        {
            large[0] = -1;
#pragma acc loop vector
            for (int i = 0; i < MANY; i++)
                seen[i] = large[i] + small[i % FEW] + record.b;
        }
    }
    CHECK_EQ(seen[7], 7 + (MANY - 1) + 1000);
    CHECK_EQ(large[0], 0);
}

CASE(an_array_may_be_partly_present)
{
    int table[MANY], seen[MANY];
    for (int i = 0; i < MANY; i++)
        table[i] = i;
#pragma acc data create(table[0:FEW])
#pragma acc parallel loop firstprivate(table) copyout(seen)
    for (int i = 0; i < MANY; i++)
        seen[i] = table[i];
    CHECK_EQ(seen[1], 1);
}

CASE(copyin_still_finds_the_devices_copy)
{
    int n = 1, count = 1, table[MANY] = {0}, seen[FEW] = {0}, alone, element;
#pragma acc data copyin(n, count, table)
    {
        set_on_device(&n, 5);
        set_on_device(&count, FEW);
        set_on_device(table, 6);
#pragma acc parallel num_gangs(1) copyin(n) copyout(alone)
        alone = n;
        n = table[0] = 2;
#pragma acc parallel loop copyin(n, count, table) copy(seen)
        for (int i = 0; i < count; i++)
            seen[i] = n + table[i / FEW];
#pragma acc parallel num_gangs(1) copyin(table) copyout(element)
        element = table[0];
    }
    CHECK_EQ(alone, 5);
    CHECK_EQ(seen[FEW - 1], 11);
    CHECK_EQ(element, 6);
}
