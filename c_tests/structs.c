/* Members of structs, and pointers in them that are attached to their targets. */
#include "arrays.h"

#include <openacc.h>

struct vector {
    int length;
    int *values;
};

static struct vector make_vector(int first) { return (struct vector){N, sequence(first)}; }

/* The pointer as the device's copy of the struct holds it. */
static int *values_on_device(struct vector *vector)
{
    int *values;
    acc_memcpy_from_device(&values, acc_deviceptr(&vector->values), sizeof values);
    return values;
}

static bool attached(struct vector *vector)
{
    int *values = values_on_device(vector);
    CHECK(values == vector->values || values == acc_deviceptr(vector->values));
    return values != vector->values;
}

CASE(members_are_mapped_without_the_rest) // ON host emulated fake gpu
{
    struct {
        int skipped[N], in;
        double out;
        int also_skipped[N];
    } record = {.in = 21};
#pragma acc data copyin(record.in) copyout(record.out)
    {
        CHECK_EQ(acc_is_present(record.skipped, BYTES) != 0, running_on("host"));
#pragma acc parallel num_gangs(1) present(record.in, record.out)
        record.out = 2 * record.in;
    }
    CHECK_EQ(record.out, 42);
}

CASE(members_enter_and_exit_together)
{
    struct {
        int a[N], b[N];
    } pair;
    fill(pair.a, 10);
    fill(pair.b, 20);
#pragma acc enter data copyin(pair.a, pair.b)
    add_on_device(pair.a, 1);
    add_on_device(pair.b, 1);
#pragma acc exit data copyout(pair.a) delete(pair.b)
    CHECK_EQ(first_on_host(pair.a), 11);
    CHECK_EQ(first_on_host(pair.b), 20);
    CHECK(!acc_is_present(pair.a, BYTES) && !acc_is_present(pair.b, BYTES));
}

CASE(a_deep_copy_restores_the_host_pointer) // ON host emulated fake gpu
{
    struct vector v = make_vector(10);
    int *values = v.values;
#pragma acc data copy(v)
#pragma acc parallel loop copy(v.values[0:N])
    for (int i = 0; i < N; i++)
        v.values[i] += v.length;
    CHECK(v.values == values);
    CHECK_EQ(first_on_host(values), 10 + N);
}

CASE(a_member_section_keeps_its_offset) // ON host emulated fake gpu
{
    struct vector v = make_vector(0), *p = &v;
#pragma acc data copyin(p[0:1])
#pragma acc parallel loop copy(p->values[100:50])
    for (int i = 100; i < 150; i++)
        p->values[i] = -i;
    for (int i = 0; i < N; i++)
        CHECK_EQ(v.values[i], i >= 100 && i < 150 ? -i : i);
}

CASE(enter_data_attaches_and_exit_data_detaches)
{
    struct vector v = make_vector(10);
#pragma acc enter data copyin(v)
    CHECK(!attached(&v));
#pragma acc enter data copyin(v.values[0:N])
    CHECK(attached(&v));
#pragma acc parallel num_gangs(1) present(v)
    for (int i = 0; i < v.length; i++)
        v.values[i] += 1;
#pragma acc exit data copyout(v.values[0:N])
    CHECK(values_on_device(&v) == v.values);
#pragma acc exit data copyout(v)
    CHECK_EQ(first_on_host(v.values), 11);
}

CASE(an_update_of_a_struct_and_its_array_keeps_them_attached)
{
    struct vector v = make_vector(10);
#pragma acc data copyin(v)
#pragma acc data copyin(v.values[0:N])
    {
#pragma acc update device(v)
#pragma acc update device(v.values[0:N])
        CHECK(attached(&v));
    }
}

CASE(attach_clauses_are_counted)
{
    struct vector v = make_vector(10);
    int *values = v.values;
#pragma acc data copyin(v, values[0:N])
    {
#pragma acc data attach(v.values)
        CHECK(attached(&v));
        CHECK(!attached(&v));
        for (int count = 0; count < 3; count++) {
#pragma acc enter data attach(v.values)
        }
#pragma acc exit data detach(v.values)
        CHECK(attached(&v));
#pragma acc exit data detach(v.values) finalize
        CHECK(!attached(&v));
        CHECK_EQ(first_on_device(values), 10);
    }
}

CASE(attach_routines_are_counted)
{
    struct vector v = make_vector(10);
    void **pointer = (void **)&v.values;
    acc_copyin(&v, sizeof v);
    acc_copyin(v.values, BYTES);

    acc_attach(pointer);
    acc_attach(pointer);
    acc_detach(pointer);
    CHECK(attached(&v));
    acc_detach(pointer);
    CHECK(!attached(&v));
    acc_attach(pointer);
    acc_attach(pointer);
    acc_detach_finalize(pointer);
    CHECK(!attached(&v));
}

CASE(attaching_a_pointer_that_became_null_clears_its_copy)
{
    struct vector v = make_vector(10);
    acc_copyin(&v, sizeof v);
    acc_copyin(v.values, BYTES);
    acc_attach((void **)&v.values);
    v.values = NULL;
    acc_attach((void **)&v.values);
    CHECK(!values_on_device(&v));
}

CASE(attaching_a_null_pointer_clears_its_copy_and_is_not_counted)
{
    struct vector v = make_vector(10), with_values = v;
    acc_copyin(&v, sizeof v);
    v.values = NULL;
    acc_attach((void **)&v.values);
    CHECK(!values_on_device(&v));

    v = with_values;
    acc_copyin(v.values, BYTES);
    acc_attach((void **)&v.values);
    CHECK(attached(&v));
    acc_detach((void **)&v.values);
    CHECK(!attached(&v));
}

CASE(async_attach_routines_are_counted)
{
    struct vector v = make_vector(10);
    void **pointer = (void **)&v.values;
    acc_copyin(&v, sizeof v);
    acc_copyin(v.values, BYTES);

    for (int count = 0; count < 3; count++)
        acc_attach_async(pointer, 1);
    acc_detach_async(pointer, 1);
    acc_wait(1);
    CHECK(attached(&v));
    acc_detach_finalize_async(pointer, 1);
    acc_wait(1);
    CHECK(!attached(&v));
    acc_attach_async(pointer, 1);
    acc_detach_async(pointer, 1);
    acc_wait(1);
    CHECK(!attached(&v));
}

CASE(a_list_is_walked_on_the_device) // ON host emulated fake gpu
{
    struct node {
        struct node *next;
        int value;
    } nodes[20];
    for (int i = 0; i < 20; i++) {
        nodes[i] = (struct node){i ? &nodes[i - 1] : NULL, i + 1};
        acc_copyin(&nodes[i], sizeof nodes[i]);
        if (nodes[i].next)
            acc_attach((void **)&nodes[i].next);
        if (!running_on("host"))
            nodes[i].value = 0;
    }
    struct node *head = &nodes[19];
    int sum = 0;
#pragma acc parallel num_gangs(1) present(head[0:1]) copy(sum)
    for (struct node *node = head; node; node = node->next)
        sum += node->value;
    CHECK_EQ(sum, 210);
    for (int i = 0; i < 20; i++)
        acc_delete(&nodes[i], sizeof nodes[i]);
}

CASE(updates_of_a_whole_struct_leave_each_side_its_own_pointer)
{
    struct vector vector = make_vector(10);
    int *own = vector.values;
#pragma acc data copyin(vector) copy(vector.values[0:N])
    {
        vector.length = 7;
#pragma acc update device(vector)
        CHECK(attached(&vector));
#pragma acc parallel num_gangs(1) present(vector)
        vector.length += vector.values[0];
#pragma acc update self(vector)
        CHECK(vector.values == own);
        CHECK_EQ(vector.length, 17);
    }
}

CASE(so_do_updates_of_an_array_of_them)
{
    enum { COUNT = 100 };
    static struct vector vectors[COUNT];
    int *shared = acc_hostptr(acc_copyin(sequence(10), BYTES));
    acc_copyin(vectors, sizeof vectors);
    for (int i = 0; i < COUNT; i++) {
        vectors[i] = (struct vector){i, shared};
        acc_attach((void **)&vectors[i].values);
    }
    acc_update_device_async(vectors, sizeof vectors, 1);
#pragma acc parallel loop present(vectors) async(1)
    for (int i = 0; i < COUNT; i++)
        vectors[i].length += vectors[i].values[0];
    acc_copyout_async(vectors, sizeof vectors, 1);
    acc_wait(1);
    for (int i = 0; i < COUNT; i++)
        CHECK(vectors[i].values == shared && vectors[i].length == i + 10);
}

CASE(swapped_pointers_come_back_as_the_hosts)
{
    struct { int *old, *next; } field = {sequence(0), sequence(0)};
    int *first = field.old;
#pragma acc enter data copyin(field)
#pragma acc enter data copyin(field.old[0:N], field.next[0:N])
    for (int step = 0; step < 4; step++) {
#pragma acc parallel loop present(field)
        for (int i = 0; i < N; i++)
            field.next[i] = field.old[i] + 1;
        int *spare = field.old;
        field.old = field.next, field.next = spare;
        if (step % 2) {
#pragma acc enter data attach(field.old, field.next)
        } else {
#pragma acc update device(field)
        }
    }
#pragma acc exit data copyout(field.old[0:N], field.next[0:N])
#pragma acc exit data copyout(field)
    CHECK(field.old == first);
    CHECK_EQ(first_on_host(field.old), 4);
}

CASE(swapped_pointers_may_have_sections_that_start_later)
{
    struct { int *old, *next; } field = {sequence(0), sequence(0)};
    int *spare = field.old, *seen;
#pragma acc enter data copyin(field)
#pragma acc enter data copyin(field.old[1:8], field.next[1:8])
    field.old = field.next, field.next = spare;
#pragma acc update device(field)
#pragma acc parallel num_gangs(1) present(field) copyout(seen)
    seen = &field.old[1];
    CHECK(seen == acc_deviceptr(field.old + 1));
#pragma acc exit data delete(field.old[1:8], field.next[1:8])
#pragma acc exit data delete(field)
}

CASE(a_region_that_attaches_a_null_pointer_sees_null)
{
    struct vector vector = make_vector(10);
    bool is_null = false;
#pragma acc data copyin(vector)
    {
        vector.values = NULL;
#pragma acc parallel num_gangs(1) attach(vector.values) copyout(is_null)
        is_null = !vector.values;
    }
    CHECK(is_null);
}

CASE(a_routine_that_names_a_pointer_alone_reads_its_value_on_the_device)
{
    static int values[N], *pointer = values;
    void *copy = acc_copyin(values, sizeof values);
    acc_copyin(&pointer, sizeof pointer);
    acc_attach((void **)&pointer);
    acc_update_self(&pointer, sizeof pointer);
    CHECK(pointer == copy);
}
