/* Data in read-only memory, which GCC asks to have copied back like any other. */
#include "arrays.h"

#include <openacc.h>
#include <sys/mman.h>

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
