/* Measures what launches cost. It stands in for malloc, for the whole process. */
#include "meter.h"

#include <errno.h>
#include <openacc.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "probe.h"

/* The longer backlog of the first launches leaves every pool as large as the later ones need. */
enum { WARMING_LAUNCHES = 4000, LAUNCHES = 2000 };

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

static const struct fake_driver *_Atomic watched_driver;
static atomic_ulong heap_allocations;

static void count_allocation(void)
{
    /* A thread's first question to the driver allocates that thread's variables there. */
    static _Thread_local volatile bool is_asking;
    const struct fake_driver *driver = watched_driver;
    if (!driver || is_asking)
        return;
    is_asking = true;
    heap_allocations += !driver->is_inside();
    is_asking = false;
}

void *malloc(size_t bytes)
{
    count_allocation();
    return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    count_allocation();
    return __libc_calloc(count, bytes);
}

void *realloc(void *memory, size_t bytes)
{
    count_allocation();
    return __libc_realloc(memory, bytes);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    count_allocation();
    *memory = __libc_memalign(alignment, bytes);
    return *memory ? 0 : ENOMEM;
}

static uint64_t uploads(void)
{
    return fake_statistics().uploads + fake()->calls("cuStreamWriteValue64") +
           fake()->calls("cuMemsetD8Async") + fake()->calls("cuMemsetD32Async");
}

static uint64_t driver_allocations(void)
{
    return fake_statistics().allocations + fake()->calls("cuStreamCreate") +
           fake()->calls("cuEventCreate");
}

static void launch_many(void (*launch)(void), int count)
{
    for (int i = 0; i < count; i++)
        launch();
    acc_wait_all();
}

int check_warm_launches(void (*launch)(void))
{
    watched_driver = fake();
    launch_many(launch, WARMING_LAUNCHES);
    if (heap_allocations == 0)
        skip("a memory checker has replaced malloc: starting the runtime showed no allocation");

    heap_allocations = 0;
    uint64_t allocations_before = driver_allocations(), uploads_before = uploads();
    uint64_t launches_before = fake_statistics().launches;
    launch_many(launch, LAUNCHES);

    CHECK_EQ(heap_allocations, 0);
    CHECK_EQ(driver_allocations() - allocations_before, 0);
    CHECK_EQ(fake_statistics().launches - launches_before, LAUNCHES);
    CHECK_EQ(fake_statistics().host_callbacks, 0);
    CHECK(uploads() - uploads_before <= LAUNCHES);
    return WARMING_LAUNCHES + LAUNCHES;
}

int uploads_so_far(void) { return (int)fake_statistics().uploads; }
