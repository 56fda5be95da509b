/* Mistakes end the program with status 1 and a message that names the cause. */
#include "arrays.h"

#include <openacc.h>
#include <stdlib.h>
#include <sys/mman.h>

CASE(a_region_needs_absent_data) // FAILS "is not present" "4000 bytes"
{
    add_on_device(sequence(0), 1);
}

CASE(an_update_names_absent_data) // FAILS "is not present"
{
    int *a = sequence(0);
#pragma acc update device(a[0:N])
    CHECK(a);
}

CASE(a_routine_updates_absent_data) // FAILS "is not present"
{
    acc_update_self(sequence(0), BYTES);
}

CASE(a_region_needs_more_than_is_present) // FAILS "is only partly present"
{
    int *a = sequence(0);
    acc_copyin(a, BYTES / 2);
    add_on_device(a, 1);
}

CASE(a_range_overlaps_the_end_of_a_mapping) // FAILS "is only partly present" "2000 bytes" "1200 bytes"
{
    int *a = sequence(0);
    acc_copyin(a, 2000);
    acc_copyin(a + 400, 1200);
}

CASE(a_range_spans_two_mappings) // FAILS "is only partly present"
{
    int *a = sequence(0);
    acc_copyin(a, BYTES / 2);
    acc_copyin(a + N / 2, BYTES / 2);
    acc_update_self(a, BYTES);
}

CASE(the_device_number_is_too_high) // FAILS "99.*does not exist"
{
    acc_set_device_num(99, acc_device_nvidia);
}

CASE(the_device_type_is_unknown) // ON host emulated FAILS "device type 77 does not exist"
{
    acc_set_device_type((acc_device_t)77);
}

CASE(a_wait_names_a_bad_queue) // FAILS "-7 is not a valid queue"
{
    acc_wait(-7);
}

CASE(a_region_names_a_bad_queue) // FAILS "-7 is not a valid queue"
{
    int *a = sequence(0);
    acc_copyin(a, BYTES);
    add_slowly(a, 1, -7);
}

CASE(a_null_pointer_is_mapped) // FAILS "null pointer"
{
    acc_copyin(NULL, 8);
}

CASE(a_copy_goes_to_a_null_pointer) // FAILS "null pointer"
{
    acc_memcpy_to_device(NULL, sequence(0), BYTES);
}

CASE(the_data_is_larger_than_the_device) // FAILS "out of memory"
{
    const size_t size = (size_t)1 << 39;
    void *vast = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (vast == MAP_FAILED)
        skip("the address space is limited");
    acc_create(vast, size);
}

CASE(an_inner_pointer_is_freed) // FAILS acc_free "is not one that acc_malloc returned"
{
    acc_free((char *)acc_malloc(BYTES) + 16);
}

CASE(a_copy_runs_past_its_block) // FAILS acc_memcpy_to_device "4000 bytes at .* inside one allocation"
{
    acc_memcpy_to_device(acc_malloc(BYTES / 4), sequence(0), BYTES);
}

CASE(data_that_acc_map_data_did_not_map_is_unmapped) // FAILS acc_unmap_data "is not the start of data"
{
    int *a = sequence(0);
    acc_copyin(a, BYTES);
    acc_unmap_data(a);
}

CASE(present_data_is_mapped_again) // FAILS acc_map_data "is already present" "It overlaps .* mapped at"
{
    int *a = sequence(0);
    acc_copyin(a, BYTES);
    acc_map_data(a, acc_malloc(BYTES), BYTES);
}

CASE(data_is_unmapped_inside_a_construct) // FAILS "is in use by a data or compute construct" "1 structured"
{
    int *a = sequence(0);
    acc_map_data(a, acc_malloc(BYTES), BYTES);
#pragma acc data present(a[0:N])
    acc_unmap_data(a);
}

CASE(the_host_is_asked_to_map_data) // ON host FAILS "cannot map data to another address"
{
    acc_map_data(sequence(0), acc_malloc(BYTES), BYTES);
}

CASE(a_size_is_negative) // FAILS "cannot be an object: the size is negative"
{
    acc_copyin(sequence(0), (size_t)-4);
}

CASE(device_memory_is_given_as_the_hosts) // FAILS "is device memory, where host memory is expected"
{
    acc_memcpy_to_device(acc_malloc(BYTES), acc_malloc(BYTES), BYTES);
}

CASE(a_kernel_writes_to_a_wild_address) // ON gpu FAILS "kernel .*failed" a_kernel_writes
{
    int *wild = (int *)((size_t)1 << 44);
#pragma acc parallel num_gangs(1) deviceptr(wild)
    *wild = 1;
}
