/* Data in read-only memory, which GCC asks to have copied back like any other. */
#include "arrays.h"

#include <openacc.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static const int factor = 3;
static const int primes[] = {2, 3, 5, 7, 11};

/* `count` consecutive integers that can no longer be written. */
static int *sealed_sequence(size_t count)
{
    size_t bytes = count * sizeof(int);
    int *array = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(array != MAP_FAILED);
    for (size_t i = 0; i < count; i++)
        array[i] = (int)i;
    CHECK(mprotect(array, bytes, PROT_READ) == 0);
    return array;
}

__attribute__((noipa)) static int last_times(const int *array, int count, const int *scale)
{
    int result = 0;
#pragma acc parallel num_gangs(1) copy(array[0:count], scale[0:1], result)
    result = array[count - 1] * *scale;
    return result;
}

CASE(small_constants_travel_beside_a_result)
{
    CHECK_EQ(last_times(primes, 5, &factor), 33);
}

CASE(protected_arrays_of_any_size_can_be_in_a_copy_clause)
{
    /* The last is past the size from which the runtime's threads make the copy. */
    for (int count = 16; count <= 1 << 24; count *= 16)
        CHECK_EQ(last_times(sealed_sequence(count), count, &factor), 3 * (count - 1));
}

CASE(constants_can_be_updated_and_copied_out_on_a_queue)
{
    int *array = sealed_sequence(N);
    acc_copyin(array, BYTES);
#pragma acc update self(array[0:N])
#pragma acc update self(array[0:N]) async(1)
#pragma acc exit data copyout(array[0:N]) async(1)
    acc_wait(1);
    CHECK_EQ(first_on_host(array), 0);
}

CASE(memory_that_can_be_written_again_gets_its_results)
{
    int *array = sealed_sequence(N);
    CHECK_EQ(last_times(array, N, &factor), 3 * (N - 1));
    CHECK(mprotect(array, BYTES, PROT_READ | PROT_WRITE) == 0);
#pragma acc data copy(array[0:N])
    add_on_device(array, 5);
    CHECK_EQ(first_on_host(array), 5);
}

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

__attribute__((noipa)) static void negate(int *array, size_t count, size_t first, size_t end)
{
#pragma acc parallel loop copy(array[0:count])
    for (size_t i = first; i < end; i++)
        array[i] = -array[i];
}

/* Maps `half` integers on either side of a page's edge, of which only one side can be written. */
static void change_the_writable_side(size_t half, bool is_first)
{
    size_t side = (half * sizeof(int) / page_size() + 1) * page_size();
    int *start = sealed_sequence(2 * side / sizeof(int)), *edge = start + side / sizeof(int);
    CHECK(mprotect(is_first ? start : edge, side, PROT_READ | PROT_WRITE) == 0);
    negate(edge - half, 2 * half, is_first ? 0 : half, is_first ? half : 2 * half);
    CHECK_EQ(edge[-1], (is_first ? -1 : 1) * (edge - 1 - start));
    CHECK_EQ(edge[0], (is_first ? 1 : -1) * (edge - start));
}

CASE(the_writable_part_of_an_array_gets_its_results)
{
    for (size_t half = 2; half < 100000; half *= 32) {
        change_the_writable_side(half, true);
        change_the_writable_side(half, false);
    }
}

static void allow_the_write(int signal, siginfo_t *fault, void *context)
{
    (void)signal, (void)context;
    uintptr_t page = (uintptr_t)fault->si_addr / page_size() * page_size();
    if (mprotect((void *)page, page_size(), PROT_READ | PROT_WRITE) != 0)
        _exit(2);
}

static void watch_writes(void)
{
    struct sigaction action = {.sa_sigaction = allow_the_write, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
}

CASE(pages_that_a_handler_unprotects_get_their_results)
{
    watch_writes();
    for (int count = 4; count < 200000; count *= 32) {
        int *array = sealed_sequence(count);
        negate(array, count, 0, count);
        CHECK_EQ(array[count - 1], 1 - count);
    }
}

CASE(a_changed_copy_of_protected_memory_is_an_error) // ON emulated fake gpu FAILS "is read-only" "use copyin"
{
    negate(sealed_sequence(N), N, 0, N);
}

CASE(so_is_that_of_a_constant_whatever_the_handler) // ON emulated fake gpu FAILS "is read-only"
{
    watch_writes();
    negate((int *)primes, 5, 0, 5);
}
