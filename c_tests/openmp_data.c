/* `omp target` regions beside OpenACC's, in the program and in a library. They share one present table. */
#include "arrays.h"

#include <omp.h>
#include <openacc.h>
#include <stdio.h>

void add_in_library(int *values, int count, int amount);

static int factor = 2;
#pragma acc declare copyin(factor)

#pragma acc routine seq
__attribute__((noipa)) static int scaled(int value) { return factor * value; }

static void add_with_openmp(int *values, int amount)
{
    int ran_on_host = 1;
#pragma omp target teams distribute parallel for map(tofrom: values[0:N]) reduction(min: ran_on_host)
    for (int i = 0; i < N; i++) {
        values[i] += amount;
        ran_on_host = omp_is_initial_device();
    }
    CHECK_EQ(ran_on_host, !running_on("gpu"));
}

CASE(openmp_sees_what_openacc_mapped)
{
    int *values = sequence(10);
    CHECK(!omp_target_is_present(values, 0));
#pragma acc data copy(values[0:N])
    {
        add_slowly(values, 1, 1);
        add_with_openmp(values, 10);
        add_in_library(values, N, 100);
        CHECK(omp_target_is_present(values, 0));
        CHECK_EQ(first_on_host(values), 10);
    }
    CHECK_EQ(first_on_host(values), 121);
}

CASE(openacc_sees_what_openmp_mapped)
{
    int *values = sequence(10);
#pragma omp target data map(tofrom: values[0:N]) use_device_ptr(values)
    {
        CHECK(acc_hostptr(values));
        add_on_device(acc_hostptr(values), 1);
    }
    CHECK_EQ(first_on_host(values), 11);
#pragma omp target enter data map(to: values[0:N])
    add_on_device(values, 1);
#pragma omp target update from(values[0:N])
    CHECK_EQ(first_on_host(values), 12);
    acc_delete(values, BYTES);
    CHECK(!omp_target_is_present(values, 0));
}

CASE(always_copies_data_that_is_present)
{
    int *values = sequence(10);
    acc_create(values, BYTES);
#pragma omp target map(always, tofrom: values[0:N])
    for (int i = 0; i < N; i++)
        values[i]++;
    CHECK_EQ(first_on_host(values), 11);
}

CASE(openmp_has_one_count_for_a_mapping)
{
    int *values = sequence(10);
#pragma omp target data map(to: values[0:N])
    {
#pragma omp target enter data map(alloc: values[0:0])
#pragma omp target exit data map(release: values[0:N])
        add_on_device(values, 1);
#pragma omp target exit data map(from: values[0:N])
        CHECK(!acc_is_present(values, BYTES));
    }
    CHECK_EQ(first_on_host(values), 11);
}

CASE(both_kinds_of_region_share_a_declared_variable)
{
    int seen;
#pragma omp target
    factor = 3;
#pragma acc parallel num_gangs(1) copyout(seen)
    seen = scaled(5);
    CHECK_EQ(seen, 15);
}

CASE(a_region_waits_for_the_tasks_that_it_depends_on)
{
    int *values = sequence(0);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out: values[0])
        fill(values, 10);
#pragma omp target map(tofrom: values[0:N]) depend(inout: values[0]) nowait
        for (int i = 0; i < N; i++)
            values[i]++;
    }
    CHECK_EQ(first_on_host(values), 11);
}

CASE(device_memory_passes_between_the_two)
{
    int *values = sequence(10), host = omp_get_initial_device(), last = omp_get_num_devices() - 1;
    CHECK_EQ(last + 1, acc_get_num_devices(acc_device_nvidia));
    acc_set_device_num(last, acc_device_nvidia);
    void *first = omp_target_alloc(BYTES, 0), *copy = omp_target_alloc(BYTES, last);
    CHECK_EQ(omp_target_memcpy(first, values, BYTES, 0, 0, 0, host), 0);
    CHECK_EQ(omp_target_memcpy(copy, first, BYTES, 0, 0, last, 0), 0);
    CHECK_EQ(omp_target_associate_ptr(fill(values, 0), copy, BYTES, 0, last), 0);
    CHECK_EQ(first_on_device(values), 10);

    const size_t volume[] = {2, 3}, origin[] = {0, 0}, corner[] = {1, 4}, rows[] = {N / 10, 10};
    int block[2][3];
    CHECK_EQ(omp_target_memcpy_rect(block, copy, sizeof(int), 2, volume, origin, corner, volume, rows, host, last), 0);
    CHECK_EQ(block[1][2], 10 + 26);
    CHECK_EQ(omp_target_disassociate_ptr(values, last), 0);
    omp_target_free(copy, last);
}

CASE(a_region_for_the_host_has_the_hosts_data)
{
    int *values = sequence(10);
    acc_copyin(values, BYTES);
#pragma omp target map(tofrom: values[0:N]) device(omp_get_initial_device())
    for (int i = 0; i < N; i++)
        values[i]++;
    CHECK_EQ(first_on_host(values), 11);
    CHECK_EQ(first_on_device(values), 10);
}

CASE(fortified_calls_work_in_both_kinds_of_region) // STDOUT "^OpenACC 6$" "^OpenMP 6$"
{
    int three = 3;
#pragma acc parallel num_gangs(1)
    {
        char text[8];
        snprintf(text, sizeof text, "%d", scaled(three));
        printf("OpenACC %s\n", text);
    }
#pragma omp target
    printf("OpenMP %d\n", scaled(three));
}

CASE(an_update_leaves_the_host_its_own_pointer)
{
    static int values[N];
    static struct { int *values; } holder = {values};
    acc_copyin(values, sizeof values);
    acc_copyin(&holder, sizeof holder);
    acc_attach((void **)&holder.values);
#pragma omp target update from(holder)
    CHECK(holder.values == values);
}
