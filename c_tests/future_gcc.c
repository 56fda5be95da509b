/* Calls as a later GCC might make them. What we do not know is named, and never guessed at. */
#define _GNU_SOURCE
#include "check.h"

#include <dlfcn.h>
#include <openacc.h>
#include <stddef.h>

void GOMP_offload_register_ver(unsigned version, const void *host_table, int type,
                               const void *image);
void GOACC_data_start(int flags, size_t count, void **addresses, size_t *sizes,
                      unsigned short *kinds);
void GOACC_parallel_keyed(int flags, void (*region)(void *), size_t count, void **addresses,
                          size_t *sizes, unsigned short *kinds, ...);
void GOMP_target_update_ext(int device, size_t count, void **addresses, size_t *sizes,
                            unsigned short *kinds, unsigned flags, void **depend);

enum { ON_DEVICE = -1, PTX = 5 };

CASE(an_unknown_map_kind_is_named) // FAILS "map kind 0xee is unknown: the program may come from a GCC newer than this library"
{
    int value = 0;
    GOACC_data_start(ON_DEVICE, 1, (void *[]){&value}, (size_t[]){sizeof value},
                     (unsigned short[]){0xee});
}

CASE(an_unknown_image_version_is_named) // ON fake gpu FAILS "version.*(0x630001|99)"
{
    static const void *const empty[16];
    GOMP_offload_register_ver(99 << 16 | 1, empty, PTX, empty);
    int value = 0;
#pragma acc parallel num_gangs(1) copy(value)
    value = 1;
    CHECK(value);
}

/* The process's libgomp is too old for this image, or else would make a second copy of the data. */
CASE(openmp_that_needs_libgomp_is_refused_openacc_data) // ON fake FAILS "only libgomp serves OpenMP.s shared memory"
{
    enum { NEEDS_SHARED_MEMORY = 0x20, TO = 1 };
    static const void *const empty[16], *const image[16] = {(void *)NEEDS_SHARED_MEMORY};
    static int value;
    acc_copyin(&value, sizeof value);
    GOMP_offload_register_ver(2 << 16 | 1, empty, PTX, image);
    GOMP_target_update_ext(0, 1, (void *[]){&value}, (size_t[]){sizeof value},
                           (unsigned short[]){TO}, 0, NULL);
}

static void do_nothing(void *arguments) { (void)arguments; }

CASE(an_unknown_launch_tag_is_named) // FAILS "launch tag 0x70000000 is unknown"
{
    GOACC_parallel_keyed(ON_DEVICE, do_nothing, 0, NULL, NULL, NULL, 0x70000000, 0);
}

CASE(tables_that_disagree_on_a_variable_are_refused) // ON fake FAILS "variable scale has 8 bytes on the device, but is paired with .*4 bytes.: GCC.s two tables of declare variables disagree"
{
    static const char ptx[] = ".version 6.0\n.target sm_35\n.address_size 64\n"
                              ".visible .global .align 8 .u64 scale[1];\n";
    static int scale;
    static const void *const object[] = {ptx, (void *)sizeof ptx}, *const names[] = {"scale"};
    static const void *const variable[] = {&scale, (void *)sizeof scale};
    static const void *const host_table[] = {NULL, NULL, variable, variable + 2};
    static const struct {
        const void *items;
        unsigned count;
    } image[] = {{object, 1}, {names, 1}, {NULL, 0}};
    GOMP_offload_register_ver(1 << 16 | 1, host_table, PTX, image);
    acc_update_device(&scale, sizeof scale);
}

CASE(a_libgomp_that_is_too_old_is_no_excuse_for_the_host) // ON fake FAILS "libgomp that is too old for its GPU code"
{
    enum { NEEDS_SHARED_MEMORY = 0x20 };
    static const void *const empty[16], *const image[16] = {(void *)NEEDS_SHARED_MEMORY};
    if (dlsym(RTLD_DEFAULT, "GOMP_target_map_indirect_ptr"))
        skip("this libgomp can load the images of GCC 14");
    GOMP_offload_register_ver(3 << 16 | 1, empty, PTX, image);
    GOMP_target_update_ext(0, 0, NULL, NULL, NULL, 0, NULL);
}
