/* The counts and clauses that OpenACC 2.5 and 2.6 added. */
#include "arrays.h"

#include <openacc.h>

CASE(the_last_exit_copies_out)
{
    int *a = sequence(10);
#pragma acc enter data copyin(a[0:N])
#pragma acc enter data create(a[10:20])
    add_on_device(a, 1);
#pragma acc exit data copyout(a[0:N])
    CHECK_EQ(first_on_host(a), 10);
#pragma acc exit data copyout(a[0:N])
    CHECK_EQ(first_on_host(a), 11);
    CHECK(!acc_is_present(a, BYTES));
}

CASE(finalize_ends_every_entry)
{
    int *out = sequence(10), *dropped = sequence(20);
    for (int entry = 0; entry < 3; entry++) {
#pragma acc enter data copyin(out[0:N], dropped[0:N])
    }
    add_on_device(out, 1);
    add_on_device(dropped, 1);
#pragma acc exit data copyout(out[0:N]) delete(dropped[0:N]) finalize
    CHECK_EQ(first_on_host(out), 11);
    CHECK_EQ(first_on_host(dropped), 20);
    CHECK(!acc_is_present(out, BYTES) && !acc_is_present(dropped, BYTES));
}

CASE(finalize_leaves_the_structured_count)
{
    int *a = sequence(10);
#pragma acc enter data copyin(a[0:N])
#pragma acc data copy(a[0:N])
    {
        add_on_device(a, 1);
#pragma acc exit data copyout(a[0:N]) finalize
        CHECK_EQ(first_on_host(a), 10);
        add_on_device(a, 1);
    }
    CHECK_EQ(first_on_host(a), 12);
    CHECK(!acc_is_present(a, BYTES));
}

CASE(items_of_one_construct_have_their_own_lifetimes)
{
    int *kept = sequence(10), *other = sequence(20);
#pragma acc data copyin(kept[0:N], other[0:N])
    {
#pragma acc enter data copyin(kept[0:N])
    }
    CHECK(!acc_is_present(other, BYTES));
    fill(other, 30);
#pragma acc data copyin(other[0:N])
    CHECK_EQ(first_on_device(kept), 10);
#pragma acc exit data delete(kept[0:N])
}

CASE(update_if_present_skips_absent_data)
{
    int *here = sequence(10), *absent = sequence(20);
#pragma acc data copyin(here[0:N])
    {
        fill(here, 30);
#pragma acc update device(absent[0:N], here[0:N]) if_present
        add_on_device(here, 1);
#pragma acc update self(absent[0:N], here[0:N]) if_present
    }
    CHECK_EQ(first_on_host(here), 31);
    CHECK_EQ(first_on_host(absent), 20);
}

CASE(host_data_if_present_keeps_absent_addresses)
{
    int *here = sequence(0), *absent = sequence(0), *seen[3];
    volatile int no = 0;
#pragma acc data copyin(here[0:N])
    {
#pragma acc host_data use_device(here, absent) if_present
        {
            seen[0] = here;
            seen[1] = absent;
        }
#pragma acc host_data use_device(here) if (no)
        seen[2] = here;
        CHECK(seen[0] == acc_deviceptr(here) && seen[0] != here);
        CHECK(seen[1] == absent && seen[2] == here);
    }
}

CASE(no_create_uses_what_is_present_and_maps_nothing)
{
    int *here = sequence(10), *absent = sequence(0), *seen = NULL;
#pragma acc data copy(here[0:N])
#pragma acc data no_create(here[0:N], absent[0:N])
    {
        CHECK(!acc_is_present(absent, BYTES));
#pragma acc parallel num_gangs(1) no_create(here[0:N], absent[0:N]) copy(seen)
        {
            for (int i = 0; i < N; i++)
                here[i] += 1;
            seen = absent;
        }
        CHECK_EQ(first_on_host(here), 10);
    }
    CHECK_EQ(first_on_host(here), 11);
    CHECK(seen == absent);
}

CASE(default_present_uses_the_device_copy)
{
    int a[N];
    fill(a, 10);
#pragma acc data copyin(a)
    {
#pragma acc parallel loop default(present)
        for (int i = 0; i < N; i++)
            a[i] += 1;
        CHECK_EQ(first_on_device(a), 11);
    }
    CHECK_EQ(first_on_host(a), 10);
}

CASE(host_data_of_absent_data_is_an_error) // FAILS "is not present"
{
    int *a = sequence(0);
#pragma acc host_data use_device(a)
    CHECK(a);
}

CASE(if_present_does_not_excuse_data_that_is_partly_present) // FAILS "only partly present"
{
    int *values = sequence(10);
    acc_copyin(values, BYTES / 2);
#pragma acc update self(values[0:N]) if_present
}
