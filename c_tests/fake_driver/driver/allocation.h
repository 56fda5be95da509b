/* Every range of memory that the driver knows, and the heap blocks behind them. */
#ifndef FAKE_ALLOCATION_H
#define FAKE_ALLOCATION_H

#include "fake_driver.h"

struct context;

struct allocation {
    char *start;
    size_t bytes;
    enum fake_memory memory;
    struct context *context;
    bool is_module_variable;
};

/* Poisoned memory of any kind but registered. */
CUresult allocation_create(enum fake_memory memory, size_t bytes, struct allocation **allocation);
CUresult allocation_register(void *start, size_t bytes);
void allocation_release(struct allocation *allocation);
void allocation_release_all(const struct context *context);
void allocation_for_each(void action(struct allocation *, void *), void *closure);

/* Null for pageable memory. */
struct allocation *allocation_at(const void *address);
struct fake_pointer allocation_describe(const void *address);
bool allocation_is_host(const struct allocation *allocation);
size_t allocation_bytes_from(const struct allocation *allocation, const void *address);
CUresult allocation_check_bounds(const struct allocation *allocation, const void *address,
                                 size_t bytes);
bool allocation_is_visible(const struct context *context, const struct allocation *allocation);
/* Whether work that runs in `context` may touch the range. */
CUresult allocation_check_visible(const struct context *context, const void *address, size_t bytes);

#endif
