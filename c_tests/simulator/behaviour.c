/* What a program sees of a simulated device, and right programs that resemble races. */
#include <complex.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

enum { N = 4096 };

CASE(gangs_that_race_lose_updates)
{
    int count = 0;
#pragma acc parallel num_gangs(8) copy(count)
    count++;
    CHECK(count < 8);
}

CASE(a_kernel_prints) // STDOUT "^.  -7.ff.1099511627776. 2.50.ab.x.100%.$"
{
    int width = 4;
#pragma acc parallel num_gangs(1)
    printf("[%*d|%x|%ld|%5.2f|%.2s|%c|100%%]\n", width, -7, 255, 1L << 40, 2.5, "abc", 'x');
}

CASE(a_kernel_allocates_until_the_heap_is_full) // ENV ACC_RS_HEAPSIZE=64k
{
    int blocks = 0;
#pragma acc parallel num_gangs(1) copy(blocks)
    {
        void *volatile first = malloc(15 << 10);
        free(first);
        while ((first = malloc(15 << 10)) && blocks < 100)
            blocks++;
    }
    CHECK_EQ(blocks, 4);
}

CASE(one_device_cannot_use_anothers_memory) // DEVICES 2 FAILS "writes elsewhere through a wild pointer" "another device"
{
    int *elsewhere = acc_malloc(sizeof *elsewhere);
    acc_set_device_num(1, acc_device_nvidia);
#pragma acc parallel num_gangs(1) deviceptr(elsewhere)
    elsewhere[0] = 1;
}

#pragma acc routine(strlen) seq

/* The library reads the end of a string as a whole word, of which a part is outside the array. */
static size_t length_on_device(int mapped)
{
    static char text[] = "eleven long, and then more";
    size_t length;
    text[11] = mapped == 12 ? 0 : ',';
#pragma acc parallel num_gangs(1) copyin(text[0 : mapped]) copyout(length)
    length = strlen(text);
    return length;
}

CASE(a_string_may_end_within_a_word) // ENV ACC_RS_CHECK=1 NO_STDERR .
{
    CHECK_EQ(length_on_device(12), 11);
}

CASE(a_fault_in_a_library_has_the_line_of_its_call) // FAILS "reads text out of bounds at behaviour.c:[0-9]+:  length = strlen" "It is in strlen"
{
    length_on_device(16);
}

CASE(a_trap_has_its_line) // FAILS "stops at behaviour.c:[0-9]+:  abort" "It is in abort"
{
    volatile int fails = 1;
    int does_fail = fails;
#pragma acc parallel num_gangs(1)
    if (does_fail)
        abort();
}

CASE(lanes_may_set_one_flag) // NO_STDERR . ENV ACC_RS_CHECK=1
{
    int flag = 0;
#pragma acc parallel loop copy(flag)
    for (int i = 0; i < N; i++)
        if (i % 3 == 0)
            flag = 1;
    CHECK_EQ(flag, 1);
}

CASE(lanes_may_write_neighbouring_bytes) // NO_STDERR . ENV ACC_RS_CHECK=1
{
    static char bytes[N + 1];
#pragma acc parallel loop copyout(bytes)
    for (int i = 0; i <= N; i++)
        bytes[i] = (char)(i % 100);
    CHECK_EQ(bytes[N], N % 100);
}

CASE(one_vector_loop_may_read_what_another_wrote) // NO_STDERR . ENV ACC_RS_CHECK=1
{
    static int a[N], b[N];
#pragma acc parallel num_gangs(1) num_workers(4) create(a) copyout(b)
    {
#pragma acc loop worker vector
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma acc loop worker
        for (int row = 0; row < N; row += 64) {
#pragma acc loop vector
            for (int i = row; i < row + 64; i++)
                b[i] = a[N - 1 - i];
#pragma acc loop vector
            for (int i = row; i < row + 32; i++)
                b[i] += b[2 * row + 63 - i];
        }
    }
    CHECK_EQ(b[0], 2 * N - 65);
}

CASE(gccs_own_updates_are_no_races) // NO_STDERR . ENV ACC_RS_CHECK=1 ACC_RS_OPTIMIZE=0
{
    double complex locked = 0;
    double swapped = 0, scaled = 1;
    char narrow = 0;
#pragma acc parallel loop num_gangs(8) reduction(+ : locked, swapped) reduction(| : narrow) copy(scaled)
    for (int i = 0; i < 256; i++) {
        locked += I;
        swapped += 1;
        narrow |= (char)(1 << i % 7);
#pragma acc atomic update
        scaled *= 2;
    }
    CHECK(locked == 256 * I && swapped == 256 && narrow == 127 && scaled == 0x1p256);
}

/* Prints the order in which gangs come to an atomic operation, and what a race leaves. */
CASE(order_of_gangs) // THROUGH bin/compare-runs
{
    enum { GANGS = 24 };
    int order[GANGS], next = 0;
    static unsigned raced[N];
#pragma acc parallel loop gang num_gangs(GANGS) copy(next, raced) copyout(order)
    for (int gang = 0; gang < GANGS; gang++) {
#pragma acc loop vector
        for (int i = 0; i < 64 * N; i++)
            raced[i % N] = raced[(i + 77) % N] * 3 + (unsigned)gang;
        int place;
#pragma acc atomic capture
        place = next++;
        order[place] = gang;
    }
    for (int i = 0; i < GANGS; i++)
        printf("%d %u\n", order[i], raced[i * 100]);
}
